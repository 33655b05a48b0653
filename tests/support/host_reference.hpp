#pragma once

#include "runner/devices/workspace.hpp"

namespace isokern {

/// One element of a reference, as the gate would judge it.
struct Element {
  double value = 0;
  double tolerance = 0;
  double jump = 0;
  double takes_nan = 0;  ///< 1 if NaN passes too
  double takes_infinity = 0;
};

/// A reference computed in this process, on the host device.
class HostReference {
 public:
  HostReference(const Pattern& pattern, const Point& point, const Draw& draw = {1, 2},
                int64_t most_elements = INT64_MAX);

  /// Returns false if the pattern has no meaning on these inputs.
  bool draw(const Draw& inputs) { return workspace_.draw(inputs); }

  const Workspace& workspace() const { return workspace_; }
  /// In row-major order.
  std::vector<Element> output(const std::string& name) const;

 private:
  Graph graph_;
  Workspace workspace_;
};

}  // namespace isokern
