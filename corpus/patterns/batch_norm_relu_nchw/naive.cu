// One thread for each element.
//@ launch(batch_norm_relu_nchw, grid=cdiv(numel(x), 256), block=256,
//@        args=[x, mean, variance, weight, bias, y, i64(numel(x)), i32(C), i32(H * W)])
#include <cuda_bf16.h>

extern "C" __global__ void batch_norm_relu_nchw(const __nv_bfloat16* x, const float* mean,
                                                const float* variance, const float* weight, const float* bias,
                                                __nv_bfloat16* y, long long count, int channels, int plane) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int c = i / plane % channels;
  const float v = (float(x[i]) - mean[c]) / sqrtf(variance[c] + 1e-5f) * weight[c] + bias[c];
  y[i] = v < 0.0f ? 0.0f : v;
}
