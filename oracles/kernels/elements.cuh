// The dtypes as a kernel sees them: their precision and range, and their elements read and written as f64.
#pragma once
#include "abi.hpp"

namespace isokern::oracle {

#ifdef ISOKERN_HOST
// There the C library's would each be a call.
inline double fmin(double a, double b) { return a < b || b != b ? a : b; }
inline double fmax(double a, double b) { return a > b || b != b ? a : b; }
#endif

__device__ inline double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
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

__device__ inline bool is_narrow_float(DType type) { return is_float(type) && bits_of(type) < 32; }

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

static_assert(kDTypeCount == 10, "load_value and store_value need a case for each dtype");

__device__ inline double from_f16(unsigned bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double v = (fraction + (exponent > 0 ? 1024 : 0)) * power_of_two((exponent > 0 ? exponent : 1) - 25);
  if (exponent == 31) v = __uint_as_float(0x7f800000 | fraction << 13);
  return bits >> 15 ? -v : v;
}

template <typename T>
__device__ inline T element(const void* data, i64 at) {
  return static_cast<const T*>(data)[at];
}

__device__ inline double load_value(const Operand& operand, i64 at) {
  if (operand.holds == Holds::number) return operand.immediate;
  if (operand.holds == Holds::positions) return operand.immediate + double(at);
  switch (operand.type) {
    case DType::f64: return element<double>(operand.data, at);
    case DType::f32: return element<float>(operand.data, at);
    case DType::f16: return from_f16(element<unsigned short>(operand.data, at));
    case DType::bf16: return __uint_as_float(unsigned(element<unsigned short>(operand.data, at)) << 16);
    case DType::i64: return double(element<i64>(operand.data, at));
    case DType::i32: return element<int>(operand.data, at);
    case DType::i16: return element<short>(operand.data, at);
    case DType::i8: return element<signed char>(operand.data, at);
    case DType::u8:
    case DType::boolean: return element<unsigned char>(operand.data, at);
  }
  __builtin_unreachable();
}

__device__ inline unsigned short to_f16(double v) {
  const unsigned sign = __double_as_longlong(v) < 0 ? 0x8000 : 0;
  if (!is_finite(v)) return sign | (v != v ? 0x7e00 : 0x7c00);
  if (fabs(v) < 0x1p-14) return sign | unsigned(fabs(v) * 0x1p24);
  return sign | ((__float_as_uint(float(fabs(v))) >> 13) - (112 << 10));
}

template <typename T>
__device__ inline void put(void* data, i64 at, T v) {
  static_cast<T*>(data)[at] = v;
}

/// Rounded to nearest.
__device__ inline void store_value(void* data, DType type, i64 at, double v) {
  if (is_narrow_float(type) && is_finite(v))
    v = fabs(v) >= overflow_threshold(type) ? copysign(infinity(), v) : rounded_to(type, v);
  switch (type) {
    case DType::f64: return put(data, at, v);
    case DType::f32: return put(data, at, float(v));
    case DType::f16: return put(data, at, to_f16(v));
    case DType::bf16: return put(data, at, static_cast<unsigned short>(__float_as_uint(float(v)) >> 16));
    case DType::i64: return put(data, at, i64(rint(v)));
    case DType::i32: return put(data, at, int(i64(rint(v))));
    case DType::i16: return put(data, at, short(i64(rint(v))));
    case DType::boolean: return put(data, at, static_cast<unsigned char>(v != 0));
    case DType::i8:
    case DType::u8: return put(data, at, static_cast<unsigned char>(i64(rint(v))));
  }
}

}  // namespace isokern::oracle
