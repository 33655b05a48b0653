// A thread takes one channel over a slab of 256 pixels, and adds to the parameters' gradients atomically.
// With those at hand, a second launch has a thread for each element of the input's gradient.
//@ M = B * H * W
//@ constants(T)
//@ zero(grad_weight)
//@ zero(grad_bias)
//@ launch(sum_slab, grid=[cdiv(M, 256), cdiv(C, 64)], block=64,
//@        args=[grad, x, mean, rstd, grad_weight, grad_bias, i32(M), i32(C)])
//@ launch(apply, grid=cdiv(M * C, 256), block=256,
//@        args=[grad, x, mean, rstd, weight, grad_weight, grad_bias, grad_x, i32(M), i32(C)])

extern "C" __global__ void sum_slab(const T* grad, const T* x, const float* mean, const float* rstd,
                                    float* grad_weight, float* grad_bias, int pixels, int channels) {
  const int channel = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 256;
  if (channel >= channels) return;
  float sum = 0.0f, dot = 0.0f;
  for (long long pixel = first; pixel < min(first + 256, pixels); ++pixel) {
    const float dy = float(grad[pixel * channels + channel]);
    sum += dy;
    dot += dy * (float(x[pixel * channels + channel]) - mean[channel]);
  }
  atomicAdd(&grad_weight[channel], dot * rstd[channel]);
  atomicAdd(&grad_bias[channel], sum);
}

extern "C" __global__ void apply(const T* grad, const T* x, const float* mean, const float* rstd,
                                 const float* weight, const float* grad_weight, const float* grad_bias,
                                 T* grad_x, int pixels, int channels) {
  const long long at = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (at >= (long long)pixels * channels) return;
  const int channel = at % channels;
  const float normal = (float(x[at]) - mean[channel]) * rstd[channel];
  const float projection = (grad_bias[channel] + normal * grad_weight[channel]) / pixels;
  grad_x[at] = T((float(grad[at]) - projection) * rstd[channel] * weight[channel]);
}
