// One block for each group, which it reads three times: for the mean, for the variance, and to normalise it.
//@ constants(T)
//@ launch(group_norm, grid=B * G, block=256, args=[x, weight, bias, y, i32(G), i32(C // G), i32(H * W)])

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

extern "C" __global__ void group_norm(const T* x, const T* weight, const T* bias, T* y, int groups,
                                      int channels_in_group, int pixels) {
  const int columns = channels_in_group * pixels;
  x += blockIdx.x * (long long)columns;
  y += blockIdx.x * (long long)columns;

  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) sum += float(x[i]);
  const float mean = block_sum(sum) / columns;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  const float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);

  for (int i = threadIdx.x; i < columns; i += 256) {
    const int channel = blockIdx.x % groups * channels_in_group + i / pixels;
    y[i] = T((float(x[i]) - mean) * scale * float(weight[channel]) + float(bias[channel]));
  }
}
