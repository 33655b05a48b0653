#pragma once

#include "runner/sweep/checks.hpp"

namespace isokern {

/// The series of one point, which are measured together on one device.
struct Task {
  std::shared_ptr<Checks> checks;
  const Point* point = nullptr;
  std::vector<Series> series;
  Examples examples;

  const TracedPattern& pattern() const { return *checks->pattern(); }
  const Graph& graph() const { return pattern().graph_at(*point); }
};

}  // namespace isokern
