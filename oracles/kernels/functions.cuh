// The pointwise functions in f64, and the rounding error that an honest port adds in each.
#pragma once
#include "cell.cuh"

namespace isokern::oracle {

/// The first two words of Philox-4x32-10, as Triton draws them.
__device__ inline u64 philox_bits(u64 counter, u64 seed) {
  unsigned c0 = unsigned(counter), c1 = unsigned(counter >> 32), c2 = 0, c3 = 0;
  unsigned k0 = unsigned(seed), k1 = unsigned(seed >> 32);
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
    const u64 p0 = u64(c0) * 0xD2511F53, p2 = u64(c2) * 0xCD9E8D57;
    c0 = unsigned(p2 >> 32) ^ c1 ^ k0;
    c2 = unsigned(p0 >> 32) ^ c3 ^ k1;
    c1 = unsigned(p2);
    c3 = unsigned(p0);
  }
  return u64(c1) << 32 | c0;
}

/// Triton's tl.rand: the first word, folded into [0, 1).
__device__ inline double philox_uniform(u64 counter, u64 seed) {
  const auto word = unsigned(philox_bits(counter, seed));
  return float(int(word) < 0 ? ~word : word) * 4.6566127342e-10f;
}

template <typename T>
__device__ inline double float_function(Op op, T a, T b) {
  switch (op) {
    case Op::neg: return -a;
    case Op::abs: return fabs(a);
    case Op::maximum: return a != a || a > b ? a : b;
    case Op::minimum: return a != a || a < b ? a : b;
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    case Op::gt: return a > b;
    case Op::ge: return a >= b;
    case Op::is_nan: return a != a;
    case Op::floor: return floor(a);
    case Op::ceil: return ceil(a);
    case Op::round: return rint(a);
    case Op::trunc: return trunc(a);
    case Op::sign: return (a > 0) - (a < 0);
    case Op::floor_divide: return floor(a / b);
    case Op::trunc_divide: return trunc(a / b);
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::fmod: return fmod(a, b);
    case Op::remainder: {
      const T rest = fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case Op::pow: return pow(a, b);
    case Op::sqrt: return sqrt(a);
    case Op::rsqrt: return 1 / sqrt(a);
    case Op::exp: return exp(a);
    case Op::exp2: return exp2(a);
    case Op::expm1: return expm1(a);
    case Op::log: return log(a);
    case Op::log2: return log2(a);
    case Op::log10: return log10(a);
    case Op::log1p: return log1p(a);
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::tanh: return tanh(a);
    case Op::sigmoid: return 1 / (1 + exp(-a));
    case Op::erf: return erf(a);
    case Op::rand: return philox_uniform(u64(i64(a)), u64(i64(b)));
    default: return a;
  }
}

__device__ inline i64 integer_power(i64 base, i64 exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  u64 result = 1;
  for (u64 square = base; exponent > 0; exponent >>= 1, square *= square) result *= exponent & 1 ? square : 1;
  return i64(result);
}

/// Arithmetic that wraps, as a GPU's does.
__device__ inline i64 integer_function(Op op, double x, double y) {
  const i64 a = i64(x), b = i64(y);
  const auto rounds_down = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (op) {
    case Op::add: return i64(u64(a) + u64(b));
    case Op::sub: return i64(u64(a) - u64(b));
    case Op::mul: return i64(u64(a) * u64(b));
    case Op::pow: return integer_power(a, b);
    case Op::trunc_divide: return a / b;
    case Op::floor_divide: return a / b - rounds_down();
    case Op::fmod: return a % b;
    case Op::remainder: return a % b + (rounds_down() ? b : 0);
    case Op::random_low: return i64(philox_bits(a, b) & 0xffffffff);
    case Op::random_high: return i64(philox_bits(a, b) >> 32);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return u64(b) < 64 ? i64(u64(a) << b) : 0;
    case Op::shift_right: return a >> (u64(b) < 64 ? b : 63);
    default: return i64(float_function(op, x, y));
  }
}

__device__ inline double wrap(i64 v, DType type) {
  switch (type) {
    case DType::i32: return int(v);
    case DType::i16: return short(v);
    case DType::i8: return static_cast<signed char>(v);
    case DType::u8: return static_cast<unsigned char>(v);
    case DType::boolean: return v != 0;
    default: return double(v);
  }
}

__device__ inline bool is_comparison(Op op) { return op >= Op::eq && op <= Op::is_nan; }
__device__ inline bool is_step(Op op) { return op >= Op::eq && op <= Op::shift_right; }

__device__ inline bool divides_by_zero(Op op, DType type, double b) {
  const bool divides =
      op == Op::floor_divide || op == Op::trunc_divide || op == Op::fmod || op == Op::remainder;
  return divides && !is_float(type) && fabs(b) < 1;
}

/// Whether an integer result is one that C++ and PyTorch leave undefined.
__device__ inline bool is_undefined(Op op, DType type, double a, double b) {
  if (is_float(type) || is_comparison(op) || op == Op::to_bits) return false;
  if (!(fabs(a) < 0x1p63 && fabs(b) < 0x1p63) || divides_by_zero(op, type, b)) return true;
  return op == Op::trunc && wrap(i64(a), type) != trunc(a);
}

/// Not inlined: it is called at each corner of the operands' intervals, and is most of the compile time.
__device__ __noinline__ double any_function(Op op, DType type, double a, double b) {
  if (op == Op::quantize) return quantized(type, a);
  if (op == Op::to_bits) return to_bits(DType(int(b)), a);
  if (op == Op::from_bits) return from_bits(type, unsigned(i64(a)));
  if (kPlain && is_float(type) && op != Op::rand) return float_function(op, Real(a), Real(b));
  if (is_float(type) || is_comparison(op)) return float_function(op, a, b);
  return is_undefined(op, type, a, b) ? 0 : wrap(integer_function(op, a, b), type);
}

__device__ __forceinline__ double function(Op op, DType type, double a, double b) {
  if (!kPlain && is_float(type)) {
    if (op == Op::add) return a + b;
    if (op == Op::sub) return a - b;
    if (op == Op::mul) return a * b;
  }
  return any_function(op, type, a, b);
}

/// In roundoffs. The terms that grow with the argument admit the fast intrinsics, such as __expf.
__device__ inline double own_error(Op op, double a, double b, double result) {
  const double v = fabs(result);
  switch (op) {
    case Op::add:
    case Op::sub: return fabs(a) + fabs(b) + v;  // The operands count, so that a + (b + c) is honest too.
    case Op::mul:
    case Op::rand: return 2 * v;
    case Op::div:
    case Op::sqrt:
    case Op::rsqrt: return 8 * v;
    case Op::fmod:
    case Op::remainder: return 2 * (fabs(a) + v);
    case Op::pow: return v == 0 ? 0 : (16 + 4 * fabs(b) + 4 * fabs(log(v))) * v;
    case Op::exp:
    case Op::exp2: return v == 0 ? 0 : (8 + 4 * fabs(a)) * v;
    case Op::expm1: return result == -1 ? 8 : (8 + 4 * fabs(a)) * (result + 1) + 2 * v;
    case Op::sin:
    case Op::cos: return 16 + 4 * fabs(a);
    default: return 16 * fmax(v, 1.0);  // Logarithms, tanh, sigmoid and erf: an absolute error near 0.
  }
}

}  // namespace isokern::oracle
