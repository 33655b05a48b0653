// One thread for each point, which reads its four neighbours.
//@ launch(laplacian, grid=[cdiv(W, 32), cdiv(H, 8)], block=[32, 8], args=[u, y, i32(H), i32(W)])

extern "C" __global__ void laplacian(const float* u, float* y, int height, int width) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || column >= width) return;
  const long long i = row * (long long)width + column;
  const float above = row > 0 ? u[i - width] : 0.0f, below = row + 1 < height ? u[i + width] : 0.0f;
  const float left = column > 0 ? u[i - 1] : 0.0f, right = column + 1 < width ? u[i + 1] : 0.0f;
  y[i] = above + below + left + right - 4.0f * u[i];
}
