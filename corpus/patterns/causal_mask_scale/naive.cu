// One thread for each element.
//@ launch(causal_mask_scale, grid=cdiv(numel(x), 256), block=256,
//@        args=[x, y, i64(numel(x)), i32(S), f32(rsqrt(D))])
#include <cuda_bf16.h>

extern "C" __global__ void causal_mask_scale(const __nv_bfloat16* x, __nv_bfloat16* y, long long count,
                                             int length, float scale) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int query = i / length % length, key = i % length;
  y[i] = key > query ? -INFINITY : float(x[i]) * scale;
}
