#pragma once

// What the nodes of a graph compute, and how its inputs are drawn. isokern's own kernels read this file too,
// so it includes nothing.
namespace isokern {

// clang-format off
enum class Op : int {
  // Exact: they pick or move a value.
  identity, where, neg, abs, maximum, minimum,
  // Steps: a small change in an operand changes the result by much or not at all.
  eq, ne, lt, le, gt, ge, is_nan, floor, ceil, round, trunc, sign, floor_divide, trunc_divide,
  quantize, to_bits, from_bits, bit_and, bit_or, bit_xor, shift_left, shift_right,
  // Rounded.
  add, sub, mul, div, remainder, fmod, pow, sqrt, rsqrt, exp, exp2, expm1, log, log2, log10, log1p,
  sin, cos, tanh, sigmoid, erf, rand, random_low, random_high,
  // Memory that nothing has written.
  unspecified
};
// clang-format on

enum class Reduction : int { sum, product, extreme, position };

/// What a port may do to the terms of a sum of products, beyond adding them in f32.
enum class Precision : int {
  full,
  tf32,          ///< round both factors to TF32
  f16_weights,   ///< round the left factor to f16, as attention does its probabilities
  bf16_weights,  ///< or to bf16
  fp8,           ///< add runs of 128 terms as Hopper's tensor cores do, with about 13 bits
  fp8_fast       ///< add all the terms so
};

/// Whose position a maximum has among several NaNs.
enum class NanChoice : int { first, last, either };

/// The dimensions of one tensor that a gather or a scatter can index.
constexpr int kMaxIndices = 4;

// clang-format off
enum class Generator : int {
  // The device draws these.
  normal, uniform, constant, bernoulli, index, distinct, row_offsets,
  // The host lists these.
  lengths, routes, file
};
// clang-format on

}  // namespace isokern
