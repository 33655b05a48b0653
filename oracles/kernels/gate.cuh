// The gate's measurements: a port's output against the reference, and spoiled answers against it too.
#pragma once
#include "unusual.cuh"

namespace isokern::oracle {

struct Judgement {
  double error;   ///< from the nearer branch
  double margin;  ///< the error beyond the output's own rounding, over the allowance; at most 1 passes

  // Written so that NaN cannot pass.
  __device__ bool passes() const { return margin <= 1; }
};

__device__ inline double tolerance(const Estimate& expected, DType type) {
  return expected.allowance + rounding_error(expected, type);
}

__device__ inline Judgement judge(const Estimate& expected, DType type, double got) {
  if (expected.is_unknown()) return {0, 0};
  if (!is_finite(expected.value) || !is_finite(got)) {
    const bool same = got == expected.value || (got != got && expected.is_nan());
    const bool may_overflow = is_huge(expected.value) && expected.allowance > 0;
    const bool passes = same || may_overflow || (got != got && expected.is_infinite_or_nan());
    return passes ? Judgement{0, 0} : Judgement{infinity(), infinity()};
  }
  // A value that is only rounded goes to the even neighbour from an exact half.
  if (is_narrow_float(type) && expected.spread() == 0)
    return {fabs(got - expected.value), got == rounded_to(type, expected.value) ? 0 : infinity()};
  const double error = fmin(fabs(got - expected.value), fabs(got - expected.value - expected.jump));
  const double excess = error - rounding_error(expected, type);
  return {error, excess <= 0 ? 0 : excess / expected.allowance};
}

/// Bits that sort as the numbers do, for atomicMax.
__device__ inline u64 ordered_bits(double v) {
  const u64 bits = __double_as_longlong(v);
  return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

/// Most threads have no news, and reading first keeps them from queueing on one address.
__device__ inline void raise_to(void* slot, u64 bits) {
  if (bits > *static_cast<volatile u64*>(slot)) atomicMax(static_cast<u64*>(slot), bits);
}

__device__ inline bool is_poison(const Operand& got, i64 at, unsigned word) {
  switch (bits_of(got.type)) {
    case 64: return element<u64>(got.data, at) == (u64(word) << 32 | word);
    case 32: return element<unsigned>(got.data, at) == word;
    case 16: return element<unsigned short>(got.data, at) == (word & 0xffff);
    case 8: return small_element(got, at) == (word >> 8 * (u64(got.data) + at & 1) & 0xff);
    default: return small_element(got, at) == (word >> 4 * (2 * u64(got.data) + at & 3) & 15);
  }
}

/// Tied elements may be ranked in any order, but each only once.
__device__ inline bool repeats_a_position(const GateArgs& args, i64 i, double got) {
  for (i64 earlier = i / args.rank_stride % args.ranks; earlier > 0; --earlier) {
    if (load_value(args.got, locate<2>(args.walk, i - earlier * args.rank_stride).of[1]) == got) return true;
  }
  return false;
}

extern "C" __global__ void isokern_gate(const __grid_constant__ GateArgs args) {
  if (args.tally->closed) return;
  if (args.tally->any_passed && *args.checksum == args.tally->passed_checksum) return;
  const Inputs inputs = args.notes->inputs;
  const double typical = args.survey->finite ? sqrt(args.survey->squares / double(args.survey->finite)) : 0;
  constexpr u64 kIndexMask = (1ULL << kIndexBits) - 1;
  Tally own{};
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Offsets at = locate<2>(args.walk, i);
    const Estimate expected = load(args.expected, at.of[0]);
    const double got = load_value(args.got, at.of[1]);
    // A NaN among the inputs may spread, as it does through a product with a mask of zeros.
    Judgement found =
        got != got && inputs == Inputs::nans ? Judgement{0, 0} : judge(expected, args.type, got);
    // One poison is NaN, so it would pass where NaN does. Any other may be the right answer.
    const bool poisoned = (!found.passes() || (got != got && !expected.is_unknown())) &&
                          is_poison(args.got, at.of[1], args.poison);
    const bool repeated = args.ranks > 1 && found.passes() && expected.spread() > 0 &&
                          !expected.is_unknown() && repeats_a_position(args, i, got);
    if (repeated || (poisoned && found.passes())) found.margin = infinity();
    own.margin = fmax(own.margin, found.margin);
    own.max_abs_error = fmax(own.max_abs_error, found.error);
    if (found.passes()) continue;
    own.failed += 1;
    own.poisoned += poisoned;
    own.repeated += repeated;
    own.gross += !is_float(args.type) || !(16 * found.error <= fmax(fabs(expected.value), typical)) ||
                 !is_finite(found.error) || (inputs >= Inputs::edges && found.margin > 16);
    const bool telling = poisoned || repeated;
    const u64 rank =
        u64(__float_as_uint(float(telling ? infinity() : found.margin)) >> 8) + telling + poisoned;
    const u64 key = rank << kIndexBits | (~u64(i) & kIndexMask);
    own.worst = key > own.worst ? key : own.worst;
  }
  raise_to(&args.tally->margin, __double_as_longlong(own.margin));
  raise_to(&args.tally->max_abs_error, __double_as_longlong(own.max_abs_error));
  if (own.failed == 0) return;
  atomicAdd(&args.tally->failed, own.failed);
  atomicAdd(&args.tally->poisoned, own.poisoned);
  atomicAdd(&args.tally->repeated, own.repeated);
  atomicAdd(&args.tally->gross, own.gross);
  raise_to(&args.tally->worst, own.worst);
}

/// One thread, after the gate. It remembers the checksum of a run that passed; of one that failed, it copies
/// out the worst element, which the next run will overwrite.
extern "C" __global__ void isokern_conclude(const __grid_constant__ GateArgs args) {
  args.tally->any_passed = args.tally->failed == 0;
  args.tally->passed_checksum = *args.checksum;
  *args.checksum = 0;
  if (args.tally->failed == 0 || args.tally->closed) return;
  args.tally->closed = 1;
  const Offsets at = locate<2>(args.walk, i64(~args.tally->worst & ((1ULL << kIndexBits) - 1)));
  const Estimate expected = load(args.expected, at.of[0]);
  args.tally->got = load_value(args.got, at.of[1]);
  args.tally->expected = expected.value;
  args.tally->tolerance = tolerance(expected, args.type);
}

extern "C" __global__ void isokern_survey(const __grid_constant__ GateArgs args) {
  Survey own{};
  double lower = -infinity(), upper = infinity();
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Estimate expected = load(args.expected, locate<1>(args.walk, i).of[0]);
    const double v = expected.value;
    const bool refuses_zero = !judge(expected, args.type, 0).passes();
    own.refuses_zeros |= refuses_zero;
    own.refuses_zero_last_row |= i >= args.last_row && refuses_zero;
    // What f64 leaves of terms that cancel is far less than a port may.
    const bool nonzero = expected.is_unknown() ? v != 0 : !(fabs(v) <= 0x1p-20 * expected.allowance);
    own.last_row_matters |= i >= args.last_row && nonzero;
    if (expected.is_unknown()) continue;
    const double slack = tolerance(expected, args.type) + fabs(expected.jump);
    lower = fmax(lower, v == v ? v - slack : infinity());
    upper = fmin(upper, v == v ? v + slack : infinity());
    if (!is_finite(v)) continue;
    const double spoiled = is_float(args.type) ? 1.1 * v : v + ceil(0.1 * fabs(v));
    own.refuses_tenth |= nonzero && !judge(expected, args.type, spoiled).passes();
    own.nonzero |= nonzero;
    own.finite += 1;
    if (!is_huge(v)) own.squares += v * v;
  }
  Survey& all = *args.survey;
  if (own.nonzero) all.nonzero = 1;
  if (own.refuses_zeros) all.refuses_zeros = 1;
  if (own.refuses_tenth) all.refuses_tenth = 1;
  if (own.refuses_zero_last_row) all.refuses_zero_last_row = 1;
  if (own.last_row_matters) all.last_row_matters = 1;
  raise_to(&all.greatest_lower, ordered_bits(lower));
  raise_to(&all.least_upper_complement, ~ordered_bits(upper));
  if (own.finite == 0) return;
  atomicAdd(&all.finite, own.finite);
  atomicAdd(&all.squares, own.squares);
}

}  // namespace isokern::oracle
