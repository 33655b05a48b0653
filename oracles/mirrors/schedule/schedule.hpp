#pragma once

#include "oracles/mirrors/schedule/dataflow.hpp"
#include "oracles/mirrors/schedule/kernel.hpp"

// How a graph is computed on a device, chosen with no language in mind. An emitter only spells it.
namespace isokern::mirror {

/// Kernels that do not depend on one another share a launch, and each takes a range of its blocks.
struct KernelGroup {
  std::vector<Kernel> kernels;
  /// How many warps a multiprocessor must have room for, where the registers that this leaves are best spent
  /// on loads in flight. If 0, a compiler saves registers as it sees fit.
  int resident_warps = 0;
};

struct Schedule {
  std::vector<Memory> memories;
  std::vector<KernelGroup> launches;
};

/// Throws an Error that names the node, if no schedule covers the graph.
Schedule choose_schedule(const Graph& graph, const Target& target);

/// The memories that a kernel reads or writes, and whether it writes them.
std::map<int, bool> memories_of(const Kernel& kernel);

}  // namespace isokern::mirror
