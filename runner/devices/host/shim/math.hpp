// CUDA's mathematical functions and intrinsics, beyond those of the C library.
#pragma once

#include <math.h>

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline float normcdff(float x) { return 0.5f * erfcf(-x * 0.70710678f); }
inline float sinpif(float x) { return float(sin(M_PI * x)); }
inline float cospif(float x) { return float(cos(M_PI * x)); }

// The C library declares these names but does not define them. As on a GPU, __expf scales its argument in
// f32 first, so its error grows with the argument.
#define __expf(x) exp2f(float(x) * 1.44269504f)
#define __exp10f(x) exp2f(float(x) * 3.32192809f)
#define __logf(x) (log2f(x) * 0.693147181f)
#define __log2f(x) log2f(x)
#define __log10f(x) (log2f(x) * 0.301029996f)
#define __powf(x, y) exp2f(float(y) * log2f(x))
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __sincosf(x, sine, cosine) sincosf(x, sine, cosine)

inline float __fdividef(float a, float b) { return a / b; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }

template <typename A, typename B>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
constexpr std::common_type_t<A, B> min(A a, B b) {
  return b < a || a != a ? b : a;
}
template <typename A, typename B>
  requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
constexpr std::common_type_t<A, B> max(A a, B b) {
  return b > a || a != a ? b : a;
}

inline int __float_as_int(float x) { return isokern_host::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return isokern_host::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return isokern_host::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return isokern_host::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return isokern_host::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return isokern_host::bits_as<double>(x); }
inline int __float2int_rn(float x) { return int(rintf(x)); }
inline int __float2int_rz(float x) { return int(x); }
inline int __float2int_rd(float x) { return int(floorf(x)); }
inline int __float2int_ru(float x) { return int(ceilf(x)); }
inline float __int2float_rn(int x) { return float(x); }
inline float __uint2float_rn(unsigned x) { return float(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) picked |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return picked;
}

// CUDA's headers define most half arithmetic for the host, but not the fused multiply-add.
inline __half __hfma(__half a, __half b, __half c) {
  return __double2half(double(float(a)) * float(b) + float(c));
}
inline __nv_bfloat16 __hfma(__nv_bfloat16 a, __nv_bfloat16 b, __nv_bfloat16 c) {
  return __double2bfloat16(double(float(a)) * float(b) + float(c));
}
template <typename Pair>
Pair __hfma2(Pair a, Pair b, Pair c) {
  return Pair(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y));
}
