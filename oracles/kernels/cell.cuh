// Reading and writing the reference's cells: values with their allowances.
#pragma once
#include "elements.cuh"

namespace isokern::oracle {

// The `generic` series keeps plain elements, so its compiler drops all that only an allowance needs.
#ifdef ISOKERN_PLAIN
constexpr bool kPlain = true;
using Real = WORKING_TYPE;
#else
constexpr bool kPlain = false;
using Real = double;
#endif

__device__ inline i64 thread_index() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline i64 thread_count() { return i64(gridDim.x) * blockDim.x; }

struct Offsets {
  i64 of[kMaxOperands];
};

/// The offsets of the first N operands at a row-major position.
template <int N>
__device__ inline Offsets locate(const Walk& walk, i64 position) {
  Offsets at{};
  for (int d = walk.rank - 1; d >= 0; --d) {
    i64 rest = 0;
    // A 64-bit division costs a GPU several times as much.
    if (d > 0)
      rest = walk.count >> 32 ? position / walk.sizes[d] : unsigned(position) / unsigned(walk.sizes[d]);
    for (int k = 0; k < N; ++k) at.of[k] += (position - rest * walk.sizes[d]) * walk.strides[k][d];
    position = rest;
  }
  return at;
}

/// A Cell in registers. An infinite allowance accepts anything. An infinite value with any other allowance
/// above zero accepts NaN too.
struct Estimate {
  double value, allowance, jump;
  /// The part of the allowance that comes from 16-bit roundings which no other element has met. A sum may add
  /// such parts in squares. Zero is always safe.
  double independent = 0;
  /// The bounds of those roundings, added in squares.
  double root = 0;
  /// The error, with its sign, of a port that makes every one of those roundings.
  double lean = 0;
  /// Any port has just this value, so the allowance is only for one that regroups it with later arithmetic.
  bool exact = false;
  bool is_number = false;  ///< it is written in the reference, and not computed

  __device__ bool is_exact() const { return exact || spread() == 0; }
  __device__ bool is_unknown() const { return !is_finite(allowance); }
  __device__ bool is_nan() const { return value != value && !is_unknown(); }
  __device__ bool is_infinite_or_nan() const { return fabs(value) == infinity() && allowance > 0; }
  __device__ double lower() const { return value + fmin(jump, 0.0) - allowance; }
  __device__ double upper() const { return value + fmax(jump, 0.0) + allowance; }
  /// One interval around the value that holds both branches.
  __device__ double spread() const { return allowance + fabs(jump); }
};

__device__ inline Estimate unknown(double value) { return {value, infinity(), 0}; }

/// What rounding to `type` may add to the error of an estimate: nothing, if it is exact and fits.
__device__ inline double rounding_error(const Estimate& x, DType type) {
  if (!is_float(type) || is_quantized(type) || !is_finite(x.value) || !is_finite(x.allowance)) return 0;
  const double step = ulp(type, fmax(fabs(x.lower()), fabs(x.upper())));
  return x.spread() == 0 && round_to_step(x.value, step) == x.value ? 0 : step / 2;
}

/// In place of a jump, which is never NaN, it says that a cell is exact.
constexpr unsigned kExactMark = 0x7fffffff;

// In place of a jump, a cell can also hold `independent`, `root` and `lean` as shares of its allowance, in
// 12, 10 and 10 bits. The first is rounded down and the second up, which is the safe way for each.
__device__ inline Estimate unpack(const Cell& cell, bool with_shares) {
  if (!(cell.signed_allowance < 0)) {
    const bool exact = cell.rest == kExactMark;
    return {cell.value, cell.signed_allowance, exact ? 0 : __uint_as_float(cell.rest), 0, 0, 0, exact};
  }
  const double allowance = -cell.signed_allowance;
  if (!with_shares) return {cell.value, allowance, 0};
  return {cell.value,
          allowance,
          0,
          (cell.rest >> 20) * (allowance * (1.0 / 4095)),
          (cell.rest >> 10 & 1023) * (allowance * (1.0 / 1023)),
          (int(cell.rest & 1023) - 511) * (allowance * (1.0 / 511))};
}

__device__ inline Cell pack(const Estimate& x, float allowance, float jump) {
  if (!(x.independent > 0 && jump == 0 && allowance > 0 && is_finite(allowance)))
    return {x.value, allowance, x.exact && is_finite(allowance) ? kExactMark : __float_as_uint(jump)};
  const double per_allowance = 1.0 / allowance;
  const auto share = [&](double part) { return fmax(fmin(part * per_allowance, 1.0), -1.0); };
  return {x.value, -allowance,
          unsigned(share(x.independent) * 4095) << 20 | unsigned(ceil(share(x.root) * 1023)) << 10 |
              unsigned(rint(share(x.lean) * 511) + 511)};
}

__device__ __forceinline__ Estimate load(const Operand& operand, i64 at) {
  if (kPlain) return {load_value(operand, at), 0, 0};
  Estimate x{};
  if (operand.holds == Holds::cells) {
    x = unpack(element<Cell>(operand.data, at), operand.read_once);
  } else {
    x.value = load_value(operand, at);
    x.is_number = operand.holds == Holds::number;
  }
  double rounding = operand.rounds ? rounding_error(x, operand.rounding) : 0;
  if (operand.whole && rounding <= 0.5) rounding = 0;  // The dtype has every whole number of this size.
  x.allowance += rounding;
  if (x.exact && rounding > 0) x.exact = rounded_to(operand.rounding, x.value) == x.value;
  if (operand.rounds_apart && rounding > 0) {
    const double unrounded = x.value + x.lean;
    x.independent += rounding;
    x.root = sqrt(x.root * x.root + rounding * rounding);
    x.lean = rounded_to(operand.rounding, unrounded) - x.value;
  }
  return x;
}

/// For a step, which has one outcome for an exact operand, and to which two whole numbers less than 1 apart
/// are one. Arithmetic keeps the allowance, since there a port may regroup, as in q * s - z * s.
__device__ inline Estimate load_for_step(const Operand& operand, i64 at) {
  const Estimate x = load(operand, at);
  const bool whole = operand.whole && x.allowance < 1 && x.value == rint(x.value);
  return x.exact || whole ? Estimate{x.value, 0, x.jump} : x;
}

/// Makes `x` accept `other` too: as its second branch where that is free, else by a wider allowance.
__device__ inline Estimate either(Estimate x, const Estimate& other) {
  const bool same = other.value == x.value || (other.value != other.value && x.value != x.value);
  const double gap = same ? 0 : other.value - x.value;
  if (!(fabs(gap) < 0x1p127)) return unknown(x.value);
  if (gap == 0 || x.jump == 0 || x.jump == gap) {
    return {x.value, fmax(x.allowance, other.spread()), gap == 0 ? x.jump : gap};
  }
  return {x.value, fmax(x.spread(), fabs(gap) + other.spread()), 0};
}

/// What `store` has left there.
__device__ inline Estimate stored(const Destination& out, i64 at) {
  return load({.data = out.cells, .type = out.type, .holds = kPlain ? Holds::elements : Holds::cells}, at);
}

__device__ inline void store(const Destination& out, i64 at, Estimate x) {
  if (kPlain) return store_value(out.cells, out.type, at, x.value);
  if (is_float(out.type) && !is_quantized(out.type) && is_finite(x.value)) {
    const double threshold = overflow_threshold(out.type);
    if (fabs(x.value) >= threshold) {
      // Only where the pattern's own fills overflow is that taken to be what the pattern means.
      const bool certain = out.notes->inputs == Inputs::plain && fabs(x.value) - x.spread() >= threshold;
      x = {copysign(infinity(), x.value), certain ? 0 : infinity(), 0};
    } else if (fabs(x.value) + x.spread() >= threshold) {
      x.allowance = infinity();
    }
  }
  if (out.type == DType::i64 && fabs(x.value) > 0x1p53) out.notes->huge_integer_line = out.line + 1;
  const float jump = float(x.jump);
  const double allowance = x.allowance + fabs(x.jump - jump);
  float narrow = allowance == allowance ? float(allowance) : float(infinity());
  if (narrow < allowance) narrow = __uint_as_float(__float_as_uint(narrow) + 1);
  out.cells[at] = pack(x, narrow, jump);
}

}  // namespace isokern::oracle
