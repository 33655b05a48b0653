// One thread for each element of c. A warp's threads take neighbouring rows, so each of its loads from a
// touches 32 cache lines.
//@ launch(gemm, grid=[cdiv(M, 32), cdiv(N, 8)], block=[32, 8], args=[a, b, c, i32(M), i32(N), i32(K)])

extern "C" __global__ void gemm(const float* a, const float* b, float* c, int m, int n, int depth) {
  const long long row = blockIdx.x * blockDim.x + threadIdx.x;
  const long long column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (long long k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}
