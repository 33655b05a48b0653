#include "runner/sweep/lane.hpp"

#include "corpus/support/hash.hpp"

namespace isokern {

Report run_job(const Graph& graph, const std::vector<Built>& builds, Purpose purpose, uint64_t seed,
               Worker& worker, const Examples& examples) {
  // The seed is below 2^53, so that it survives JSON and spreadsheets.
  Job job{.graph = graph,
          .seed = hash_number(fmt::format("{} {} {}", seed, graph.pattern, graph.point.name)) >> 16,
          .timed = purpose == Purpose::time,
          .shares_device = graph.point.is_check && purpose != Purpose::time,
          .examples = examples};
  for (const Built& built : builds) job.series.emplace_back(built.series).withdrawn |= !built.verdict.ok();

  const bool idle = purpose != Purpose::check && std::ranges::all_of(job.series, &BuiltSeries::withdrawn);
  Report report = idle ? Report{std::vector<Outcome>(builds.size())} : worker.run(job);
  for (size_t i = 0; i < builds.size(); ++i) {
    report.outcomes.at(i).seed = job.seed;
    if (job.series[i].withdrawn) report.outcomes[i] = {builds[i].verdict};
  }
  return report;
}

}  // namespace isokern
