// One thread for each element.
//@ launch(swiglu_backward, grid=cdiv(M * N, 256), block=256, args=[dy, gate, up, dgate, dup, i64(M * N)])
#include <cuda_bf16.h>

extern "C" __global__ void swiglu_backward(const __nv_bfloat16* dy, const __nv_bfloat16* gate,
                                           const __nv_bfloat16* up, __nv_bfloat16* dgate, __nv_bfloat16* dup,
                                           long long count) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float d = dy[i], g = gate[i];
  const float s = 1.0f / (1.0f + expf(-g));
  dgate[i] = d * float(up[i]) * s * (1.0f + g * (1.0f - s));
  dup[i] = d * g * s;
}
