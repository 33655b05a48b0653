// One block for each channel, which it reads twice: for the mean, and for the variance about it.
//@ constants(T)
//@ launch(statistics, grid=C, block=1024, args=[x, mean, rstd, i32(B), i32(H * W)])

__device__ float block_sum(float value) {
  __shared__ float sums[1024];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 512; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void statistics(const T* x, float* mean, float* rstd, int images, int pixels) {
  const int channel = blockIdx.x, channels = gridDim.x, count = images * pixels;
  const auto value = [&](int i) {
    return float(x[((long long)(i / pixels) * channels + channel) * pixels + i % pixels]);
  };

  float sum = 0.0f;
  for (int i = threadIdx.x; i < count; i += 1024) sum += value(i);
  const float centre = block_sum(sum) / count;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < count; i += 1024) squares += (value(i) - centre) * (value(i) - centre);
  const float variance = block_sum(squares) / count;

  if (threadIdx.x == 0) {
    mean[channel] = centre;
    rstd[channel] = rsqrtf(variance + 1e-5f);
  }
}
