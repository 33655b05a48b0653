#include "compare/fast_share.hpp"

namespace isokern {

std::optional<double> FastShare::share() const {
  return points == 0 ? std::nullopt : std::optional(static_cast<double>(fast) / static_cast<double>(points));
}

FastShare fast_share(const Comparison& comparison, double speedup) {
  FastShare found{speedup};
  for (const Pair& pair : comparison.pairs) {
    found.points += pair.base.timing ? 1 : 0;
    found.fast += pair.comparable() && pair.ratio * speedup < 1 ? 1 : 0;
  }
  return found;
}

}  // namespace isokern
