#include "tools/workflows/needs.hpp"

#include "corpus/graph/work.hpp"
#include "corpus/support/log.hpp"
#include "oracles/reference/reference.hpp"

namespace isokern {

PointNeeds needs_of(const Graph& graph) {
  return {.point = graph.point.name,
          .bytes = total_bytes(reads_of(graph)) + total_bytes(writes_of(graph)),
          .flops = flops_of(graph),
          .reference_bytes = memory_bytes(plan_reference(graph, {"sm_90", 132}))};
}

void warn_if_too_large(const Graph& graph) {
  constexpr int64_t kOfALargeGpu = 80'000'000'000;
  if (const int64_t bytes = needs_of(graph).reference_bytes; bytes > kOfALargeGpu) {
    log::warn("{}: gating a port at '{}' needs {} GB of memory, and is unsupported on a GPU with less",
              graph.point.where.text(), graph.point.name, bytes / 1'000'000'000);
  }
}

}  // namespace isokern
