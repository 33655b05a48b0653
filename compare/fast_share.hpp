#pragma once

#include "compare/comparison.hpp"

namespace isokern {

/// KernelBench's fast_p: of the points at which BASE has a time, those at which OTHER is right and more than
/// `speedup` times as fast. A point at which OTHER is missing, wrong or not comparable counts against it.
struct FastShare {
  double speedup = 0;
  int64_t fast = 0;
  int64_t points = 0;

  std::optional<double> share() const;
};

FastShare fast_share(const Comparison& comparison, double speedup);

}  // namespace isokern
