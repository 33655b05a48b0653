// One thread for each element.
//@ launch(gelu_dropout, grid=cdiv(M * N, 256), block=256, args=[x, seed, y, keep, i64(M * N), f32(P)])
//@ require(M * N <= 2**32)
#include <cuda_bf16.h>

#include <isokern/philox.cuh>

extern "C" __global__ void gelu_dropout(const __nv_bfloat16* x, const long long* seed, __nv_bfloat16* y,
                                        bool* keep, long long count, float p) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float v = x[i];
  const bool kept = isokern::Philox(*seed).uniform(i) > p;
  y[i] = kept ? 0.5f * v * (1.0f + erff(v * 0.70710678f)) / (1.0f - p) : 0.0f;
  keep[i] = kept;
}
