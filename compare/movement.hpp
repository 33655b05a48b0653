#pragma once

#include "compare/comparison.hpp"

namespace isokern {

/// One point in two comparisons.
struct Move {
  const Pair* before = nullptr;
  const Pair* after = nullptr;

  double change() const { return after->ratio / before->ratio; }
};

/// How a ratio moved between two comparisons, into which it points. Two geomeans over different points differ
/// for no reason but that, so the figures that count are over the points that are comparable in both.
struct Movement {
  std::string before_name;   ///< as "old:cutile / old:triton"
  size_t points_before = 0;  ///< all that were comparable then
  std::optional<double> geomean_of_all_before;

  std::vector<Move> moves;  ///< the common points, largest change either way first
  // These need a common point.
  double geomean_before = 0;
  double geomean_after = 0;
  Estimate change;
};

Movement movement_between(const Comparison& before, const Comparison& after);

/// The earlier comparison that `--before` names: `RUN` for the same ports in that run, or `BASE,OTHER`.
/// It takes the same kind of `time` as the later one did.
Request earlier_request(Request request, const TimeChoice& time, std::string_view before);

}  // namespace isokern
