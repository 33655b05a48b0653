// The dtypes as a kernel sees them: their precision, their range and their bits.
#pragma once
#include "abi.hpp"

namespace isokern::oracle {

#ifdef ISOKERN_HOST
// There the C library's would each be a call.
inline double fmin(double a, double b) { return a < b || b != b ? a : b; }
inline double fmax(double a, double b) { return a > b || b != b ? a : b; }
#endif

__device__ inline double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
__device__ inline double not_a_number() { return __longlong_as_double(0x7ff8000000000000LL); }
__device__ inline bool is_finite(double v) { return fabs(v) < infinity(); }
__device__ inline double power_of_two(int n) { return __longlong_as_double(i64(n + 1023) << 52); }

/// Reads a dtype's row. A kernel cannot index the table as it runs, so this unrolls into selections.
template <int Row = 0, typename Read>
__device__ __forceinline__ auto from_row(DType type, Read read) {
  constexpr DTypeInfo kRow = kDTypes[Row];
  if constexpr (Row + 1 < kDTypeCount) {
    if (int(type) != Row) return from_row<Row + 1>(type, read);
  }
  return read(kRow);
}

__device__ inline int bits_of(DType type) {
  return from_row(type, [](const DTypeInfo& row) { return row.bits; });
}

/// A bit for each dtype that is a float, from this row on.
template <int Row>
constexpr unsigned kFloats = unsigned(kDTypes[Row].category == Category::floating) << Row | kFloats<Row + 1>;
template <>
constexpr unsigned kFloats<kDTypeCount> = 0;

__device__ inline bool is_float(DType type) { return kFloats<0> >> int(type) & 1; }

__device__ inline bool is_narrow_float(DType type) { return is_float(type) && bits_of(type) == 16; }
__device__ inline bool is_quantized(DType type) { return type >= DType::f8e4m3; }

/// The distance between neighbouring values of a float dtype, at this magnitude. It is never subnormal in
/// f64.
__device__ inline double ulp(DType type, double magnitude) {
  const int mantissa_bits = from_row(type, [](const DTypeInfo& row) { return row.mantissa_bits; });
  const int least_exponent = from_row(type, [](const DTypeInfo& row) {
    return row.bits == 64 ? row.mantissa_bits - 1022 : 2 - (1 << row.exponent_bits) / 2;
  });
  const int exponent = int(__double_as_longlong(magnitude) >> 52 & 0x7ff) - 1023;
  return power_of_two((exponent > least_exponent ? exponent : least_exponent) - mantissa_bits);
}

__device__ inline bool has_bits_at_most(double v, int bits) {
  return (__double_as_longlong(v) & ((1LL << (53 - bits)) - 1)) == 0;
}

/// The step is a power of two, whose reciprocal needs no division.
__device__ inline double round_to_step(double v, double step) {
  return rint(v * __longlong_as_double((2046LL << 52) - __double_as_longlong(step))) * step;
}

__device__ inline double rounded_to(DType type, double v) { return round_to_step(v, ulp(type, fabs(v))); }

/// The least magnitude that rounds to infinity: half a step past the highest, which in f64 is infinite
/// itself.
__device__ inline double overflow_threshold(DType type) {
  return from_row(type, [](const DTypeInfo& row) {
    return row.highest + power_of_two((1 << row.exponent_bits) / 2 - 2 - row.mantissa_bits);
  });
}

/// The type in which a port does the arithmetic of a dtype: f16 and bf16 are computed in f32.
__device__ inline DType working_type(DType type) { return type == DType::f64 ? DType::f64 : DType::f32; }

/// The relative error of one rounding there. For f64 it is doubled: the reference itself is no better.
__device__ inline double roundoff(DType type) {
  return !is_float(type) ? 0 : type == DType::f64 ? 0x1p-52 : 0x1p-24;
}

/// A port may flush subnormal numbers to zero.
__device__ inline double underflow(DType type) { return is_float(type) && type != DType::f64 ? 0x1p-126 : 0; }

/// The value of a float of up to 16 bits that has a sign.
template <DType TYPE>
__device__ inline double decoded(unsigned bits) {
  constexpr DTypeInfo kRow = kDTypes[int(TYPE)];
  constexpr int kTop = (1 << kRow.exponent_bits) - 1, kOne = 1 << kRow.mantissa_bits;
  const int exponent = bits >> kRow.mantissa_bits & kTop, fraction = bits & (kOne - 1);
  double v = (fraction + (exponent > 0 ? kOne : 0)) *
             power_of_two((exponent > 0 ? exponent : 1) - kTop / 2 - kRow.mantissa_bits);
  if (v > kRow.highest) v = kRow.has_infinity && fraction == 0 ? infinity() : not_a_number();
  return bits >> (kRow.bits - 1) & 1 ? -v : v;
}

/// The bits of a value that it has.
template <DType TYPE>
__device__ inline unsigned encoded(double v) {
  constexpr DTypeInfo kRow = kDTypes[int(TYPE)];
  constexpr int kTop = (1 << kRow.exponent_bits) - 1, kLeastExponent = 1 - kTop / 2;
  constexpr unsigned kSign = 1u << (kRow.bits - 1);
  const unsigned sign = __double_as_longlong(v) < 0 ? kSign : 0;
  if (!is_finite(v)) return sign | (v == v && kRow.has_infinity ? kTop << kRow.mantissa_bits : kSign - 1);
  if (fabs(v) < power_of_two(kLeastExponent))
    return sign | unsigned(fabs(v) * power_of_two(kRow.mantissa_bits - kLeastExponent));
  return sign | ((__float_as_uint(float(fabs(v))) >> (23 - kRow.mantissa_bits)) -
                 ((127 - kTop / 2) << kRow.mantissa_bits));
}

static_assert(kDTypeCount == 14, "from_bits, to_bits, load_value and store_value need a case for each dtype");

/// The value of a float of up to 32 bits.
__device__ inline double from_bits(DType type, unsigned bits) {
  switch (type) {
    case DType::f16: return decoded<DType::f16>(bits);
    case DType::bf16: return __uint_as_float(bits << 16);
    case DType::f8e4m3: return decoded<DType::f8e4m3>(bits);
    case DType::f8e5m2: return decoded<DType::f8e5m2>(bits);
    case DType::f8e8m0: return bits == 255 ? not_a_number() : power_of_two(int(bits) - 127);
    case DType::f4e2m1: return decoded<DType::f4e2m1>(bits);
    default: return __uint_as_float(bits);
  }
}

/// The nearest value of a float of 8 bits or fewer, as PyTorch casts. Past its range that is an infinity or
/// NaN, but f4e2m1 has neither. f8e8m0 has no sign and no zero, and takes the upper of two that are as near.
__device__ inline double quantized(DType type, double v) {
  const double highest = from_row(type, [](const DTypeInfo& row) { return row.highest; });
  double nearest = is_finite(v) ? rounded_to(type, v) : v;
  if (type == DType::f8e8m0 && is_finite(v)) nearest = fmax(fabs(nearest), 0x1p-127);
  if (!(fabs(nearest) > highest)) return nearest;
  return type == DType::f8e4m3 || type == DType::f8e8m0
             ? not_a_number()
             : copysign(type == DType::f8e5m2 ? infinity() : highest, v);
}

/// The bits of the nearest value of a dtype of up to 32 bits.
__device__ inline unsigned to_bits(DType type, double v) {
  if (!is_float(type)) return unsigned(i64(v)) & ~0u >> (32 - bits_of(type));
  if (is_quantized(type)) v = quantized(type, v);
  if (is_narrow_float(type) && is_finite(v))
    v = fabs(v) >= overflow_threshold(type) ? copysign(infinity(), v) : rounded_to(type, v);
  switch (type) {
    case DType::f16: return encoded<DType::f16>(v);
    case DType::bf16: return __float_as_uint(float(v)) >> 16;
    case DType::f8e4m3: return encoded<DType::f8e4m3>(v);
    case DType::f8e5m2: return encoded<DType::f8e5m2>(v);
    case DType::f8e8m0: return v != v ? 255 : unsigned(__double_as_longlong(v) >> 52) - (1023 - 127);
    case DType::f4e2m1: return encoded<DType::f4e2m1>(v);
    default: return __float_as_uint(float(v));
  }
}

}  // namespace isokern::oracle
