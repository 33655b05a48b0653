// One thread for each pair of points.
//@ launch(cdist, grid=[cdiv(N, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[x, y, distances, i32(M), i32(N), i32(K)])

extern "C" __global__ void cdist(const float* x, const float* y, float* distances, int m, int n,
                                 int dimensions) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < dimensions; ++k) {
    const float difference = x[row * dimensions + k] - y[column * dimensions + k];
    sum += difference * difference;
  }
  distances[row * n + column] = sqrtf(sum);
}
