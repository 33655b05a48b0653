// A thread takes one channel over a slab of 256 pixels, and adds its share atomically: in one launch to the
// mean, and in the next to the variance about it.
//@ M = B * H * W
//@ constants(T)
//@ variance = scratch(f32, [C])
//@ zero(mean)
//@ zero(variance)
//@ launch(add_mean, grid=[cdiv(M, 256), cdiv(C, 64)], block=64, args=[x, mean, i32(M), i32(C)])
//@ launch(add_variance, grid=[cdiv(M, 256), cdiv(C, 64)], block=64, args=[x, mean, variance, i32(M), i32(C)])
//@ launch(finish, grid=cdiv(C, 64), block=64, args=[variance, rstd, i32(C)])

extern "C" __global__ void add_mean(const T* x, float* mean, int pixels, int channels) {
  const int channel = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 256;
  if (channel >= channels) return;
  float sum = 0.0f;
  for (long long pixel = first; pixel < min(first + 256, pixels); ++pixel)
    sum += float(x[pixel * channels + channel]);
  atomicAdd(&mean[channel], sum / pixels);
}

extern "C" __global__ void add_variance(const T* x, const float* mean, float* variance, int pixels,
                                        int channels) {
  const int channel = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 256;
  if (channel >= channels) return;
  float squares = 0.0f;
  for (long long pixel = first; pixel < min(first + 256, pixels); ++pixel) {
    const float centred = float(x[pixel * channels + channel]) - mean[channel];
    squares += centred * centred;
  }
  atomicAdd(&variance[channel], squares / pixels);
}

extern "C" __global__ void finish(const float* variance, float* rstd, int channels) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  if (channel < channels) rstd[channel] = rsqrtf(variance[channel] + 1e-5f);
}
