// Matrix products, one thread for each element of the result.
#pragma once
#include "cell.cuh"

namespace isokern::tier0 {

extern "C" __global__ void isokern_product(const __grid_constant__ ProductArgs args) {
  const Type type = args.out.type;
  const double terms = double(args.depth);
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Offsets at = locate<2>(args.walk, i);
    double sum = 0, squares = 0, inherited = 0;
    for (i64 k = 0; k < args.depth; ++k) {
      const Estimate a = load(args.left, at.of[0] + k * args.left_stride);
      const Estimate b = load(args.right, at.of[1] + k * args.right_stride);
      const double term = a.value * b.value;
      sum += term;
      squares += term * term;
      if (a.spread() > 0) inherited += a.spread() * (fabs(b.value) + b.spread());
      if (b.spread() > 0) inherited += b.spread() * fabs(a.value);
    }
    const double magnitude = sum_magnitude(sum, squares);
    // Tensor cores truncate as they accumulate, which biases the sum in proportion to its length.
    const double truncation = terms * roundoff(type) * fabs(sum) / 32;
    double own = summation_error(type, terms, magnitude, truncation);
    if (args.tf32 && is_finite(magnitude)) own += 0x1p-9 * (fabs(sum) + 3 * sqrt(squares));
    store(args.out, i, {sum, inherited + own, 0});
  }
}

}  // namespace isokern::tier0
