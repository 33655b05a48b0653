// One block for each row, which it reads three times: for the maximum, for the sum, and to shift it.
//@ constants(T)
//@ launch(log_softmax, grid=M, block=256, args=[x, y, i32(N)])

__device__ float block_max(float value) {
  __shared__ float maxima[256];
  maxima[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) maxima[threadIdx.x] = fmaxf(maxima[threadIdx.x], maxima[threadIdx.x + half]);
  }
  __syncthreads();
  return maxima[0];
}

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

extern "C" __global__ void log_softmax(const T* x, T* y, int columns) {
  x += blockIdx.x * (long long)columns;
  y += blockIdx.x * (long long)columns;

  float top = -INFINITY;
  for (int i = threadIdx.x; i < columns; i += 256) top = fmaxf(top, float(x[i]));
  top = block_max(top);

  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) sum += expf(float(x[i]) - top);
  sum = block_sum(sum);

  for (int i = threadIdx.x; i < columns; i += 256) y[i] = T(float(x[i]) - top - logf(sum));
}
