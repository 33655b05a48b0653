// What all sums share: reductions, scans, scatters and matrix products.
#pragma once
#include "unusual.cuh"

namespace isokern::oracle {

__device__ inline double sum_magnitude(double sum, double squares) { return fabs(sum) + sqrt(squares); }

/// What is lost of `term` when it is added to a partial sum of this magnitude.
__device__ inline double drift_of(DType type, double term, double magnitude) {
  return round_to_step(term, ulp(working_type(type), magnitude)) - term;
}

/// How far adding `terms` numbers, in any order that does not depend on them, may be from their sum.
/// Roundings of partial sums of size `magnitude` add up like a random walk; `drift` is what they have in
/// common when the terms are alike. Edge inputs make them so alike that every rounding may go one way.
__device__ inline double summation_error(const Destination& out, double terms, double magnitude,
                                         double drift) {
  if (kPlain || !is_float(out.type)) return 0;
  const double roundings = 3 * sqrt(terms) + (out.notes->inputs >= Inputs::edges ? terms : 0);
  const double error = roundings * roundoff(out.type) * magnitude + 2 * fabs(drift);
  const u64 line = 1ULL << out.line % 64;
  if (32 * error > magnitude && !(out.notes->blunt_lines & line)) atomicOr(&out.notes->blunt_lines, line);
  // A variance that is taken about one of its own values loses digits if that is a rare one. Thinned inputs
  // are there to show missing terms, which change a sum by far more.
  const bool thinned = out.notes->inputs == Inputs::thinned && terms >= kLongSum;
  return error + (thinned ? magnitude / 256 : 0) + terms * underflow(out.type);
}

/// Whether no term is NaN, infinite, huge or unknown. `inherited` is the sum of their allowances.
__device__ inline bool has_usual_terms(double squares, double inherited) {
  return squares < kHuge * kHuge && is_finite(inherited);
}

/// For a sum that is not NaN by one of its terms. An infinity may become NaN, as it does in Welford's and
/// Kahan's updates. Huge terms overflow in some orders and not in others, and if they are f64, in the
/// reference too.
__device__ inline Estimate infinite_or_huge_sum(DType type, double sum) {
  return fabs(sum) == infinity() && type != DType::f64 ? infinite_or_nan(sum) : unknown(sum);
}

/// A NaN among the terms stays.
__device__ inline Estimate unusual_sum(DType type, double sum, double squares, double inherited) {
  if (!is_finite(inherited)) return unknown(sum);
  return squares != squares ? Estimate{sum, 0, 0} : infinite_or_huge_sum(type, sum);
}

/// Whole numbers add up exactly, in any order, while the dtype has every one up to their total size.
__device__ inline bool adds_exactly(bool whole_terms, double magnitudes, double inherited) {
  return whole_terms && inherited == 0 && magnitudes <= 0x1p24;
}

}  // namespace isokern::oracle
