// One block for each row. It writes the sum, then reads it back to scale it.
//@ constants(T)
//@ launch(residual_rmsnorm, grid=M, block=256, args=[x, residual, weight, total, y, i32(N)])

__device__ float block_sum(float value) {
  __shared__ float sums[256];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void residual_rmsnorm(const T* x, const T* residual, const T* weight, T* total, T* y,
                                            int columns) {
  const long long start = blockIdx.x * (long long)columns;
  x += start, residual += start, total += start, y += start;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) {
    total[i] = T(float(x[i]) + float(residual[i]));
    squares += float(total[i]) * float(total[i]);
  }
  const float scale = rsqrtf(block_sum(squares) / columns + 1e-6f);

  for (int i = threadIdx.x; i < columns; i += 256) y[i] = T(float(total[i]) * scale * float(weight[i]));
}
