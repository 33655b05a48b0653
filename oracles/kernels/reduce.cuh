// Reductions, as passes that each turn an output's terms into one Partial:
//
//   pass      a               b                  c                  d                  e
//   moments   sum             sum of squares     sum of allowances  sum of magnitudes  sum of roots
//   drift     drift           independent parts  squares of roots   sum of leans
//   extreme   the greatest    greatest upper     greatest lower     first position of the greatest
//   rivals    their number    minus the first    the last
//   product   product         that of the bounds
//
// A rival is a term that is not tied with the greatest, but that an honest port could find greater.
#pragma once
#include "cell.cuh"

namespace isokern::tier0 {

__device__ inline Partial empty_partial(Pass pass) {
  const double lowest = -infinity();
  if (pass == Pass::extreme) return {lowest, lowest, lowest, infinity()};
  if (pass == Pass::rivals) return {0, lowest, lowest, 0};
  return pass == Pass::product ? Partial{1, 1, 0, 0} : Partial{};
}

__device__ inline Partial merge(Pass pass, const Partial& x, const Partial& y) {
  if (pass == Pass::product) return {x.a * y.a, x.b * y.b, 0, 0};
  if (pass == Pass::rivals) return {x.a + y.a, fmax(x.b, y.b), fmax(x.c, y.c), 0};
  if (pass != Pass::extreme) return {x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d, x.e + y.e};
  // As in PyTorch, NaN is the greatest.
  const bool tie = x.a == y.a || (x.a != x.a && y.a != y.a);
  const bool first = tie ? x.d < y.d : x.a != x.a || x.a > y.a;
  return {first ? x.a : y.a, fmax(x.b, y.b), fmax(x.c, y.c), first ? x.d : y.d};
}

__device__ inline Partial partial_of(const ReduceArgs& args, Estimate x, double position,
                                     const Partial& first) {
  x = {args.sign * x.value, x.allowance, args.sign * x.jump, x.independent, x.root, x.lean};
  const double upper = is_finite(x.allowance) ? x.upper() : infinity();
  switch (args.pass) {
    case Pass::moments: return {x.value, x.value * x.value, x.spread(), fabs(x.value), x.root};
    case Pass::drift:
      return {drift_of(args.type, x.value, sum_magnitude(first.a, first.b)), x.independent, x.root * x.root,
              x.lean};
    case Pass::extreme: return {x.value, upper, x.lower(), position};
    case Pass::product: return {x.value, fabs(x.value) + x.spread(), 0, 0};
    default: break;
  }
  const bool rival = x.value != first.a && first.a == first.a && upper >= first.c;
  return rival ? Partial{1, -position, position, 0} : empty_partial(Pass::rivals);
}

extern "C" __global__ void isokern_reduce(const __grid_constant__ ReduceArgs args) {
  const i64 outputs = args.outputs.count;
  for (i64 i = thread_index(); i < outputs * args.parts; i += thread_count()) {
    const i64 output = args.parts_adjacent ? i / args.parts : i % outputs;
    const i64 part = args.parts_adjacent ? i % args.parts : i / outputs;
    const i64 base = locate<1>(args.outputs, output).of[0];
    const Partial first = args.first_pass ? args.first_pass[output] : Partial{};
    Partial total = empty_partial(args.pass);
    for (i64 k = part; k < args.terms.count; k += args.parts) {
      const Estimate term = load(args.in, base + locate<1>(args.terms, k).of[0]);
      total = merge(args.pass, total, partial_of(args, term, double(k), first));
    }
    args.partials[part * outputs + output] = total;
  }
}

extern "C" __global__ void isokern_fold(const __grid_constant__ FoldArgs args) {
  for (i64 i = thread_index(); i < args.outputs * args.fewer; i += thread_count()) {
    Partial total = empty_partial(args.pass);
    for (i64 k = i; k < args.outputs * args.parts; k += args.outputs * args.fewer) {
      total = merge(args.pass, total, args.in[k]);
    }
    args.out[i] = total;
  }
}

/// The terms' allowances add up, but for their independent parts. Those add in squares: each is uniform
/// within its bound, so four roots are seven deviations. What they have in common all the same is allowed for
/// in three ways: as it was measured, as far as the terms fail to cancel, and by a fixed share.
__device__ inline Estimate finish_sum(const FinishArgs& args, const Partial& moments, const Partial& errors) {
  const double own =
      summation_error(args.out.type, double(args.terms), sum_magnitude(moments.a, moments.b), errors.a);
  const double linear = errors.b, lean = errors.d;
  if (!(linear > 0) || !is_finite(moments.c + moments.d) || args.out.notes->stressed)
    return {moments.a, moments.c + own, 0};
  const double random = fmin(linear, 4 * sqrt(errors.c));
  const double coherence = moments.d > 0 ? fabs(moments.a) / moments.d : 1;
  const double common = 2 * fabs(lean) + coherence * linear + moments.e / 32;
  const double saved = fmax(linear - random - common, 0.0);
  return {moments.a, moments.c - saved + own, 0, random, sqrt(errors.c), lean};
}

__device__ inline Estimate finish(const FinishArgs& args, const Partial& first, const Partial& second) {
  const Type type = args.out.type;
  const double terms = double(args.terms);
  switch (args.reduction) {
    case Reduction::sum: return finish_sum(args, first, second);
    case Reduction::product:
      if (!is_finite(first.a)) return {first.a, 0, 0};
      return {first.a, first.b - fabs(first.a) + 2 * terms * roundoff(type) * first.b + underflow(type), 0};
    case Reduction::extreme:
      if (!is_finite(first.a)) return {args.sign * first.a, first.b > first.a ? infinity() : 0, 0};
      return {args.sign * first.a, fmax(first.b - first.a, first.a - first.c), 0};
    default:
      if (second.a <= 1) return {first.d, 0, second.a == 1 ? second.c - first.d : 0};
      return {first.d, fmax(first.d + second.b, second.c - first.d), 0};
  }
}

extern "C" __global__ void isokern_finish(const __grid_constant__ FinishArgs args) {
  for (i64 i = thread_index(); i < args.outputs; i += thread_count()) {
    store(args.out, i, finish(args, args.first_pass[i], args.second_pass ? args.second_pass[i] : Partial{}));
  }
}

/// Cumulative sums: the rule for a sum at each prefix, with the greatest magnitude and drift so far.
extern "C" __global__ void isokern_scan(const __grid_constant__ ScanArgs args) {
  const Type type = args.out.type;
  for (i64 line = thread_index(); line < args.lines.count; line += thread_count()) {
    const Offsets at = locate<2>(args.lines, line);
    const auto term = [&](i64 k) { return load(args.in, at.of[0] + k * args.in_stride); };
    double sum = 0, squares = 0, inherited = 0, magnitude = 0, drift = 0, worst_drift = 0;
    for (i64 k = 0; k < args.length; ++k) {
      const Estimate x = term(k);
      sum += x.value;
      squares += x.value * x.value;
      inherited += x.spread();
      const double step = ulp(working_type(type), magnitude);
      magnitude = fmax(magnitude, sum_magnitude(sum, squares));
      // Drift depends on the ulp of the sum, so it is recounted each time that doubles.
      const bool recount = ulp(working_type(type), magnitude) != step;
      if (recount) drift = 0;
      for (i64 j = recount ? 0 : k; j <= k; ++j) drift += drift_of(type, term(j).value, magnitude);
      worst_drift = fmax(worst_drift, fabs(drift));
      const double own = is_finite(sum) ? summation_error(type, double(k + 1), magnitude, worst_drift) : 0;
      store(args.out, at.of[1] + k * args.out_stride, {sum, inherited + own, 0});
    }
  }
}

}  // namespace isokern::tier0
