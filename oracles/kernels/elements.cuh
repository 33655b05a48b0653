// The elements of a tensor, read and written as f64.
#pragma once
#include "formats.cuh"

namespace isokern::oracle {

template <typename T>
__device__ inline T element(const void* data, i64 at) {
  return static_cast<const T*>(data)[at];
}

/// The bits of an element of one byte or half a byte.
__device__ inline unsigned small_element(const Operand& operand, i64 at) {
  if (operand.type != DType::f4e2m1) return element<unsigned char>(operand.data, at);
  const i64 half = at + i64(operand.immediate);
  return element<unsigned char>(operand.data, half >> 1) >> 4 * (half & 1) & 15;
}

__device__ inline double load_value(const Operand& operand, i64 at) {
  if (operand.holds == Holds::number) return operand.immediate;
  if (operand.holds == Holds::positions) return operand.immediate + double(at);
  switch (operand.type) {
    case DType::f64: return element<double>(operand.data, at);
    case DType::f32: return element<float>(operand.data, at);
    case DType::f16: return decoded<DType::f16>(element<unsigned short>(operand.data, at));
    case DType::bf16: return __uint_as_float(unsigned(element<unsigned short>(operand.data, at)) << 16);
    case DType::i64: return double(element<i64>(operand.data, at));
    case DType::i32: return element<int>(operand.data, at);
    case DType::i16: return element<short>(operand.data, at);
    case DType::i8: return element<signed char>(operand.data, at);
    case DType::u8:
    case DType::boolean: return element<unsigned char>(operand.data, at);
    default: return from_bits(operand.type, small_element(operand, at));
  }
}

template <typename T>
__device__ inline void put(void* data, i64 at, T v) {
  static_cast<T*>(data)[at] = v;
}

/// Other threads write the rest of the word.
__device__ inline void put_half_byte(void* data, i64 at, unsigned bits) {
  const u64 half = 2 * u64(data) + at;
  auto* const word = reinterpret_cast<unsigned*>(half / 8 * 4);
  atomicAnd(word, ~(15u << 4 * (half % 8)));
  atomicOr(word, bits << 4 * (half % 8));
}

/// Rounded to nearest.
__device__ inline void store_value(void* data, DType type, i64 at, double v) {
  switch (type) {
    case DType::f64: return put(data, at, v);
    case DType::f32: return put(data, at, float(v));
    case DType::f16:
    case DType::bf16: return put(data, at, static_cast<unsigned short>(to_bits(type, v)));
    case DType::i64: return put(data, at, i64(rint(v)));
    case DType::i32: return put(data, at, int(i64(rint(v))));
    case DType::i16: return put(data, at, short(i64(rint(v))));
    case DType::boolean: return put(data, at, static_cast<unsigned char>(v != 0));
    case DType::i8:
    case DType::u8: return put(data, at, static_cast<unsigned char>(i64(rint(v))));
    case DType::f4e2m1: return put_half_byte(data, at, to_bits(type, v));
    default: return put(data, at, static_cast<unsigned char>(to_bits(type, v)));
  }
}

}  // namespace isokern::oracle
