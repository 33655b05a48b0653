// One warp for each pixel, whose channels it reads three times: for the mean, for the variance, and to
// normalise them.
//@ constants(T)
//@ launch(layer_norm, grid=cdiv(B * H * W, 4), block=[32, 4],
//@        args=[x, weight, bias, y, mean, rstd, i32(B * H * W), i32(C)])

__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

extern "C" __global__ void layer_norm(const T* x, const T* weight, const T* bias, T* y, float* mean,
                                      float* rstd, int pixels, int channels) {
  const long long pixel = blockIdx.x * blockDim.y + threadIdx.y;
  if (pixel >= pixels) return;
  x += pixel * channels;
  y += pixel * channels;

  float sum = 0.0f;
  for (int i = threadIdx.x; i < channels; i += 32) sum += float(x[i]);
  const float centre = warp_sum(sum) / channels;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < channels; i += 32) squares += (float(x[i]) - centre) * (float(x[i]) - centre);
  const float scale = rsqrtf(warp_sum(squares) / channels + 1e-6f);

  for (int i = threadIdx.x; i < channels; i += 32)
    y[i] = T((float(x[i]) - centre) * scale * float(weight[i]) + float(bias[i]));
  if (threadIdx.x == 0) {
    mean[pixel] = centre;
    rstd[pixel] = scale;
  }
}
