// Single instructions of the special function unit, accurate to about two units in the last place of a float.
#pragma once

namespace isokern {

constexpr float kLog2E = 1.4426950408889634f;

/// Unlike exp2f, it spends no instructions on subnormal results.
__device__ inline float fast_exp2(float x) {
#ifdef ISOKERN_HOST
  return exp2f(x);
#else
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

__device__ inline float fast_reciprocal(float x) {
#ifdef ISOKERN_HOST
  return 1 / x;
#else
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

__device__ inline float fast_sqrt(float x) {
#ifdef ISOKERN_HOST
  return sqrtf(x);
#else
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

__device__ inline float fast_rsqrt(float x) {
#ifdef ISOKERN_HOST
  return rsqrtf(x);
#else
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

}  // namespace isokern
