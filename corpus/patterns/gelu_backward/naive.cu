// One thread for each element.
//@ launch(gelu_backward, grid=cdiv(M * N, 256), block=256, args=[dy, x, dx, i64(M * N)])
#include <cuda_bf16.h>

extern "C" __global__ void gelu_backward(const __nv_bfloat16* dy, const __nv_bfloat16* x, __nv_bfloat16* dx,
                                         long long count) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float v = x[i];
  const float cdf = 0.5f * (1.0f + erff(v * 0.70710678f));
  const float pdf = 0.39894228f * expf(-0.5f * v * v);
  dx[i] = float(dy[i]) * (cdf + v * pdf);
}
