// naive.cu as a framework without fusion would run it: a launch for each step of the formula, with the values
// between them in memory. It moves about eight times the bytes.
//@ COUNT = M * N
//@ GRID = cdiv(COUNT, 256)
//@ t = scratch(f32, [COUNT])
//@ launch(scale, grid=GRID, block=256, args=[x, t, i64(COUNT)])
//@ launch(take_erf, grid=GRID, block=256, args=[t, i64(COUNT)])
//@ launch(add_one, grid=GRID, block=256, args=[t, i64(COUNT)])
//@ launch(multiply, grid=GRID, block=256, args=[x, t, y, i64(COUNT)])
#include <cuda_bf16.h>

__device__ inline long long element() { return blockIdx.x * (long long)blockDim.x + threadIdx.x; }

extern "C" __global__ void scale(const __nv_bfloat16* x, float* t, long long count) {
  const long long i = element();
  if (i < count) t[i] = float(x[i]) * 0.70710678f;
}

extern "C" __global__ void take_erf(float* t, long long count) {
  const long long i = element();
  if (i < count) t[i] = erff(t[i]);
}

extern "C" __global__ void add_one(float* t, long long count) {
  const long long i = element();
  if (i < count) t[i] += 1.0f;
}

extern "C" __global__ void multiply(const __nv_bfloat16* x, const float* t, __nv_bfloat16* y,
                                    long long count) {
  const long long i = element();
  if (i < count) y[i] = 0.5f * float(x[i]) * t[i];
}
