#pragma once

#include <set>

#include "corpus/graph/graph.hpp"

// One direction through a group of nodes, along which each computes a part of its result from a part of its
// operands.
namespace isokern {

struct SliceAxis {
  /// It can be cut into this many equal parts, which divides the size of each dimension that lies along it.
  int64_t units = 0;
  std::map<int, int> dimensions;  ///< of each node's result
  /// For each storage that the nodes write, the elements from one start of the axis to the next.
  std::map<int, int64_t> spans;
};

/// The dimension of an operand that runs along one of the result's, or -1 if all of the operand is needed.
int operand_dimension(const Node& node, size_t operand, int dim);

/// The axis that runs along this dimension of a node's result, if the nodes are independent along it.
std::optional<SliceAxis> follow_axis(const Graph& graph, const std::set<int>& nodes, int node, int dim);

}  // namespace isokern
