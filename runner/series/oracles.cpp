// `floor` and `generic`, whose plans the oracles make from the graph.
#include "oracles/floor/floor.hpp"
#include "runner/series/kind.hpp"

namespace isokern {

SeriesKind floor_kind() {
  return {.name = "floor",
          .compiler = "nvrtc",
          .offer = SeriesKind::Offer::by_default,
          .gated = false,
          .has_tunables = true,
          .plan = [](const Series& series, const Graph& graph, const Target&) {
            return plan_floor(graph, series.tuning);
          }};
}

SeriesKind generic_kind() {
  return {.name = "generic",
          .compiler = "nvrtc",
          .plan = [](const Series&, const Graph& graph, const Target& target) {
            const auto writes_half_a_byte = [](const Node& node) {
              const Layout& layout = node.results[0].layout;
              return layout.offset * info(layout.dtype).bits % 8 != 0;
            };
            if (std::ranges::any_of(graph.nodes, writes_half_a_byte))
              return PlannedPort{{Status::unsupported, "a step's result begins in the middle of a byte"}};
            return PlannedPort{.plan = plan_generic(graph, target)};
          }};
}

}  // namespace isokern
