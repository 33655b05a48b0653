// One thread for each element.
//@ launch(gelu, grid=cdiv(M * N, 256), block=256, args=[x, y, i64(M * N)])
#include <cuda_bf16.h>

extern "C" __global__ void gelu(const __nv_bfloat16* x, __nv_bfloat16* y, long long count) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float v = x[i];
  y[i] = 0.5f * v * (1.0f + erff(v * 0.70710678f));
}
