// What honest ports make of NaN, of infinities, and of numbers as large as a mask. They agree on much, and
// that is demanded. Where they differ, the result is unknown, and anything passes.
#pragma once
#include "cell.cuh"

namespace isokern::oracle {

/// From here on, a port that groups its factors in another way may overflow where the reference does not.
constexpr double kHuge = 0x1p100;

__device__ inline bool is_huge(double v) { return fabs(v) >= kHuge && is_finite(v); }

__device__ inline Estimate infinite_or_nan(double infinite) { return {infinite, 1, 0}; }

/// Whether a port might have NaN here though the reference has not. No ordering can be demanded of it.
__device__ inline bool is_doubtful(const Estimate& x) { return x.is_unknown() || x.is_infinite_or_nan(); }

__device__ inline bool may_be_zero(const Estimate& x) {
  return x.is_unknown() || fabs(x.value) <= x.spread();
}

/// Whether a port may have multiplied this factor out: (x - m) * s as x * s - m * s, which for an infinite or
/// huge s is inf - inf.
__device__ inline bool may_be_multiplied_out(const Estimate& factor) {
  return is_finite(factor.value) && factor.allowance > 0 && !factor.is_number;
}

/// `value` is what f64 makes of the operands, one of which is NaN. A port may choose where the reference
/// multiplies by zero, and so lose the NaN.
__device__ inline Estimate with_nan(Op op, const Estimate& a, const Estimate& b, double value) {
  const bool by_zero = (op == Op::mul && (may_be_zero(a) || may_be_zero(b))) ||
                       ((op == Op::div || op == Op::pow) && may_be_zero(a));
  const bool has_any_bits = op == Op::to_bits;
  return by_zero || has_any_bits || (op == Op::pow && value == value) ? unknown(value)
                                                                      : Estimate{value, 0, 0};
}

/// The same for an infinite operand. A finite result with no allowance is yet to be given its rounding.
__device__ inline Estimate with_infinity(Op op, const Estimate& a, const Estimate& b, double value) {
  const bool scales = op == Op::mul || op == Op::div;
  const bool has_no_one_formula = op == Op::floor_divide || op == Op::trunc_divide || op == Op::remainder ||
                                  op == Op::fmod || op == Op::pow;
  if (has_no_one_formula) return unknown(value);
  if (value != value)
    return scales || op == Op::add || op == Op::sub ? unknown(value) : Estimate{value, 0, 0};
  const bool doubtful = is_doubtful(a) || is_doubtful(b);
  if (is_finite(value)) return doubtful ? unknown(value) : Estimate{value, 0, 0};
  if (scales && (may_be_zero(a) || may_be_zero(b))) return unknown(value);
  const bool multiplied_out = scales && (may_be_multiplied_out(a) || may_be_multiplied_out(b));
  return doubtful || multiplied_out ? infinite_or_nan(value) : Estimate{value, 0, 0};
}

/// Models mask a score by adding the least f32, which swallows it in any port. An allowance on that would
/// reach past the range, and so let anything pass.
__device__ inline bool is_masked(Op op, const Estimate& a, const Estimate& b, const Estimate& result) {
  const double size = fabs(result.value);
  return (op == Op::add || op == Op::sub) && result.allowance == 0 && size >= 0x1p127 &&
         (size == fabs(a.value) || size == fabs(b.value));
}

/// Whether arithmetic on a huge operand, which a port may have as infinity, ends as `result` says all the
/// same: it stays huge, or the function has levelled off.
__device__ inline bool survives_overflow(Op op, const Estimate& a, const Estimate& b,
                                         const Estimate& result) {
  const bool levels_off = op == Op::exp || op == Op::exp2 || op == Op::expm1 || op == Op::tanh ||
                          op == Op::sigmoid || op == Op::erf;
  if (levels_off || (!is_huge(a.value) && !is_huge(b.value))) return true;
  const bool scales = op == Op::mul || op == Op::div;
  if (scales && (is_huge(a.value) ? may_be_multiplied_out(b) : may_be_multiplied_out(a))) return false;
  return fabs(result.value) - result.allowance >= kHuge;
}

/// The steps by which models make, scale and undo a mask, which are exact in any port that is right. A row
/// that is masked throughout has zeros once its maximum is taken off, also after a scaling by a power of two;
/// and (1 - keep) * least is zero or the least.
__device__ inline bool is_exact_masking(const MapArgs& args, Op op, const Estimate& a, const Estimate& b) {
  constexpr double kLeastMask = 0x1p15;
  if (op == Op::sub) {
    return args.operands[1].is_extreme && a.value == b.value && fabs(a.value) >= kLeastMask &&
           is_finite(a.value) && a.spread() + b.spread() == 0;
  }
  const auto switches = [](const Estimate& bit, const Estimate& mask) {
    return bit.is_exact() && (bit.value == 0 || bit.value == 1) && mask.is_number && is_huge(mask.value) &&
           mask.allowance == 0;
  };
  const auto scales = [&](const Estimate& mask, const Estimate& factor) {
    return factor.is_number && has_bits_at_most(factor.value, 1) && fabs(factor.value) < 1 &&
           fabs(mask.value * factor.value) >= kLeastMask && is_finite(mask.value) && mask.spread() == 0;
  };
  return op == Op::mul && (switches(a, b) || switches(b, a) || scales(a, b) || scales(b, a));
}

}  // namespace isokern::oracle
