// Pointwise operators: each passes on its operands' allowances and adds its own rounding.
#pragma once
#include "functions.cuh"
#include "unusual.cuh"

namespace isokern::oracle {

__device__ inline bool spans_zero(const Estimate& x) {
  return x.allowance > 0 && fabs(x.value) <= x.allowance;
}

/// Whether every port computes `value` from these operands without rounding, however it groups them. So
/// terms must be short enough to be multiplied out, and a divisor must have an exact reciprocal.
__device__ inline bool is_exact(Op op, DType type, const Estimate& a, const Estimate& b, double value) {
  constexpr int kShortBits = 16;
  if (!a.is_exact() || !b.is_exact() || !is_float(type) || !is_finite(value)) return false;
  if (op <= Op::minimum) return true;
  const bool normal = value == 0 ? op == Op::add || op == Op::sub || a.value == 0 || b.value == 0
                                 : fabs(value) > 1 / kHuge && fabs(value) < kHuge;
  if (!normal || !has_bits_at_most(value, 24)) return false;
  const bool both_short = has_bits_at_most(a.value, kShortBits) && has_bits_at_most(b.value, kShortBits);
  switch (op) {
    case Op::add: return both_short && value - a.value == b.value && value - b.value == a.value;
    case Op::sub: return both_short && a.value - value == b.value && value + b.value == a.value;
    case Op::mul: return has_bits_at_most(a.value, 24) && has_bits_at_most(b.value, 24);
    case Op::div: return has_bits_at_most(b.value, 1);
    default: return false;
  }
}

/// The operator on one branch of each operand. Every function is monotone between its poles and peaks, so
/// the result is furthest from its value at a corner of the operands' intervals.
__device__ __forceinline__ Estimate apply_to_branch(Op op, DType type, Estimate a, Estimate b) {
  Estimate result{function(op, type, a.value, b.value), 0, 0};
  const Estimate anything = unknown(result.value);
  if (is_undefined(op, type, a.value, b.value)) return anything;
  if (a.is_nan() || b.is_nan()) return with_nan(op, a, b, result.value);
  if (a.is_unknown() || b.is_unknown()) return anything;
  if (!is_finite(a.value) || !is_finite(b.value)) {
    result = with_infinity(op, a, b, result.value);
    if (!is_finite(result.value) || result.is_unknown()) return result;
  }
  if ((op == Op::div && spans_zero(b)) || (op == Op::pow && b.value < 0 && spans_zero(a))) return anything;

  if (op == Op::eq || op == Op::ne) {
    // An exact tie stays one, as in x == amax(x); a near tie may become one.
    const bool near = a.value != b.value && fabs(a.value - b.value) <= a.allowance + b.allowance;
    return near ? either(result, {1 - result.value, 0, 0}) : result;
  }
  if (op == Op::floor_divide || op == Op::trunc_divide) {
    // A port rounds the quotient first, and that changes nothing only if it is a whole number.
    const bool divides =
        a.allowance + b.allowance == 0 && fabs(result.value) < 0x1p22 && fmod(a.value, b.value) == 0;
    if (!divides) a.allowance += 8 * roundoff(type) * fabs(a.value);
  }
  const bool rooted = op == Op::sqrt || (op == Op::pow && b.value != rint(b.value));
  for (int corner = 0; corner < 4 && a.allowance + b.allowance > 0; ++corner) {
    if ((corner & 1 && a.allowance == 0) || (corner & 2 && b.allowance == 0)) continue;
    double x = a.value + (corner & 1 ? a.allowance : -a.allowance);
    if (rooted && a.value >= 0) x = fmax(x, 0.0);  // A sum of squares is never negative, whatever its error.
    const double y = b.value + (corner & 2 ? b.allowance : -b.allowance);
    const double moved = function(op, type, x, y);
    // A remainder is a sawtooth, and across one of its drops it takes every value.
    if ((op == Op::remainder || op == Op::fmod) && floor(x / y) != floor(a.value / b.value) &&
        (op == Op::remainder || fabs(x / y) >= 1 || fabs(a.value / b.value) >= 1)) {
      result.allowance = fmax(result.allowance, fabs(b.value) + b.allowance);
    }
    if (moved == result.value || (moved != moved && result.value != result.value)) continue;
    const double change = fabs(moved - result.value);
    if (!is_finite(change)) return anything;
    if (is_step(op) && (change == 1 || op == Op::sign)) {
      result = change == 1 ? either(result, {moved, 0, 0}) : Estimate{result.value, 2, 0};
    } else {
      result.allowance = fmax(result.allowance, change);
    }
  }
  if (op == Op::sin || op == Op::cos) result.allowance = fmax(result.allowance, fmin(a.allowance, 2.0));
  if (op < Op::add) return result;
  if (is_finite(result.value) && !is_masked(op, a, b, result))
    result.allowance += roundoff(type) * own_error(op, a.value, b.value, result.value) + underflow(type);
  if (!survives_overflow(op, a, b, result)) return anything;
  return result;
}

__device__ inline Estimate branch_of(Estimate x, bool second) {
  if (second) x.value += x.jump;
  x.jump = 0;
  return x;
}

__device__ __forceinline__ Estimate apply(Op op, DType type, const Estimate& a, const Estimate& b) {
  if (kPlain) return {function(op, type, a.value, b.value), 0, 0};
  Estimate result{};
#pragma unroll 1
  for (int branch = 0; branch < 4; ++branch) {
    if ((branch & 1 && a.jump == 0) || (branch & 2 && b.jump == 0)) continue;
    const Estimate one = apply_to_branch(op, type, branch_of(a, branch & 1), branch_of(b, branch & 2));
    result = branch == 0 ? one : either(result, one);
  }
  result.exact = is_exact(op, type, a, b, result.value);
  return result;
}

/// Finds how much of a result's allowance its operands' independent errors account for.
__device__ inline void inherit_independent(Op op, DType type, const Estimate& a, const Estimate& b,
                                           Estimate& result) {
  if (a.independent + b.independent == 0 || is_step(op) || !is_float(type)) return;
  const auto change = [&](double da, double db) {
    return function(op, type, a.value + da, b.value + db) - result.value;
  };
  // The lesser of the two directions: what a curve or a kink adds to one of them has one sign, and is shared.
  const auto least = [&](double da, double db) {
    return da + db == 0 ? 0 : fmin(fabs(change(da, db)), fabs(change(-da, -db)));
  };
  const double from_a = least(a.independent, 0), from_b = least(0, b.independent),
               lean = change(a.lean, b.lean);
  if (!is_finite(from_a + from_b) || !is_finite(lean)) return;
  result.independent = from_a + from_b;
  // The two operands may have met the same rounding, so their roots add up.
  result.root =
      (from_a > 0 ? from_a * a.root / a.independent : 0) + (from_b > 0 ? from_b * b.root / b.independent : 0);
  result.lean = lean;
}

/// Not `condition ? yes : no`, which picks an address, and so would keep every operand out of registers.
__device__ inline Estimate select(const Estimate& condition, Estimate yes, Estimate no) {
  if (condition.value == 0) {
    const Estimate chosen = no;
    no = yes;
    yes = chosen;
  }
  if (condition.spread() == 0) return yes;
  return either(yes, no);
}

/// A cast to a float of 8 bits or fewer. Past the range, PyTorch gives NaN or an infinity where a GPU's
/// instruction saturates.
__device__ __noinline__ Estimate quantize(DType type, Estimate x) {
  const double nearest = quantized(type, x.value);
  if (x.is_nan() && type != DType::f4e2m1) return {nearest, 0, 0};
  double low = quantized(type, x.lower());
  double high = quantized(type, x.upper());
  if (type == DType::f8e8m0) {
    if (x.lower() < 0 && x.spread() > 0) return unknown(nearest);
    // Below the least normal f32, PyTorch rounds up.
    if (x.value != 0 && fabs(x.value) < 0x1p-126) low = 0x1p-127, high = fmax(high, 0x1p-126);
  }
  if (is_doubtful(x) || !is_finite(low) || !is_finite(high)) return unknown(nearest);
  const double middle = quantized(type, (low + high) / 2);
  if (middle != low && middle != high) return {nearest, fmax(high - nearest, nearest - low), 0};
  return {nearest, 0, (nearest == low ? high : low) - nearest};
}

/// Whether finite operands gave an infinity that is no pole's, as exp(1000) does even in f64.
__device__ inline bool leaves_f64(Op op, double a, double b, double result) {
  return is_finite(a) && is_finite(b) && fabs(result) == infinity() && a != 0 && !(op == Op::div && b == 0);
}

__device__ __forceinline__ Estimate compute(const MapArgs& args, Op op, DType type, Estimate a,
                                            const Estimate& b) {
  if (kPlain) return {function(op, type, a.value, b.value), 0, 0};
  if (op == Op::quantize) return quantize(type, a);
  if (is_exact_masking(args, op, a, b)) return {op == Op::sub ? 0 : a.value * b.value, 0, 0};
  if (divides_by_zero(op, type, b.value)) args.out.notes->undefined = 1;
  // Eager PyTorch rounds a 16-bit quotient, twice, before it makes it whole. That shows once it is large.
  const bool narrow_quotient = (op == Op::floor_divide || op == Op::trunc_divide) && is_narrow_float(type);
  if (narrow_quotient && args.out.notes->inputs != Inputs::plain && is_finite(a.value) &&
      fmod(a.value, b.value) != 0)
    a.allowance += 2 * ulp(type, fabs(a.value));
  Estimate result = apply(op, type, a, b);
  inherit_independent(op, type, a, b, result);
  const bool overflows = leaves_f64(op, a.value, b.value, result.value);
  return overflows && args.out.notes->inputs != Inputs::plain ? unknown(result.value) : result;
}

__device__ __forceinline__ void map_elements(const MapArgs& args, Op op, DType type) {
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Offsets at = locate<4>(args.walk, i);
    const auto operand = [&](int k) {
      return is_step(op) ? load_for_step(args.operands[k], at.of[k]) : load(args.operands[k], at.of[k]);
    };
    Estimate result = operand(0);
    if (op == Op::where) {
      result = select(result, operand(1), operand(2));
    } else if (op == Op::unspecified) {
      result = unknown(0);
    } else if (op != Op::identity || !is_float(type)) {
      result = compute(args, op, type, result, operand(1));
    }
    store(args.out, at.of[3], result);
  }
}

/// Three blocks to a multiprocessor were a tenth faster than two, and four spill too much.
extern "C" __global__ void __launch_bounds__(kBlockThreads, 3)
    isokern_map(const __grid_constant__ MapArgs args) {
  map_elements(args, args.op, args.out.type);
}

}  // namespace isokern::oracle
