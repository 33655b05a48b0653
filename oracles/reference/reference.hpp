#pragma once

#include "oracles/reference/lineage.hpp"

namespace isokern {

/// Where the reference leaves the right answer for one of the signature's outputs.
struct Expected {
  View view;
  bool holds_cells = true;  ///< or else it is an input's own values
  Lineage lineage;
};

/// The Plan that computes a graph's right answer on a target, and what the gate needs to know of it.
struct Reference {
  const Graph& graph;
  Target target;
  /// Its buffers are the signature's and then the oracles' own. The plans of the gate use them too.
  Plan plan;
  /// For each of the signature's buffers that is an input, the copy of it that no port is given; else -1.
  std::vector<int> originals;
  int notes = -1;
  int surveys = -1;
  std::vector<Expected> expected;
  InputUses uses;
};

/// The graph must outlive it. It goes in slices if it would otherwise take more than the target's budget.
Reference plan_reference(const Graph& graph, const Target& target);

/// With no intermediate result of more elements than this, as far as slices can do that.
Reference plan_reference(const Graph& graph, const Target& target, int64_t most_elements);

/// All the device memory that gating a port takes, but for the port's own work buffers.
int64_t memory_bytes(const Reference& reference);

/// The `generic` series: the reference's launches as a port, each writing a tensor of its declared dtype.
Plan plan_generic(const Graph& graph, const Target& target);

}  // namespace isokern
