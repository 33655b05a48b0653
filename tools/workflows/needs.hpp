#pragma once

#include "corpus/graph/graph.hpp"

namespace isokern {

/// What a point asks of a GPU.
struct PointNeeds {
  std::string point;
  int64_t bytes = 0;  ///< that a port must read and write
  int64_t flops = 0;
  int64_t reference_bytes = 0;  ///< of memory, to gate a port
};

PointNeeds needs_of(const Graph& graph);

/// Warns of a point that few GPUs have the memory to gate.
void warn_if_too_large(const Graph& graph);

}  // namespace isokern
