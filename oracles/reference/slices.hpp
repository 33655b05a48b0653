#pragma once

#include "corpus/graph/graph.hpp"

namespace isokern {

/// A graph that computes the same outputs with smaller tensors on the way.
struct SlicedGraph {
  Graph graph;
  /// For each storage, the one of the original that it is, or is a slice of. The original's keep their
  /// numbers.
  std::vector<int> origins;
};

/// Repeats the nodes around each larger intermediate result for one slice of it after another, along a
/// dimension in which they are independent, such as the heads or the queries of an attention. Where there is
/// none, they stay as they are.
SlicedGraph in_slices(const Graph& graph, int64_t most_elements);

}  // namespace isokern
