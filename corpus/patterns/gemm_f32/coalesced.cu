// Faster than naive because a warp's threads take neighbouring columns: they all read the same element of a,
// and one cache line of b, where naive reads 33 lines.
//@ launch(gemm, grid=[cdiv(N, 32), cdiv(M, 8)], block=[32, 8], args=[a, b, c, i32(M), i32(N), i32(K)])

extern "C" __global__ void gemm(const float* a, const float* b, float* c, int m, int n, int depth) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (long long k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}
