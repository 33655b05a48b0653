#include "tools/workflows/building.hpp"

#include "tools/workflows/progress.hpp"

namespace isokern {
namespace {

BuildRow build_row(const Series& series, const Pattern& pattern, const Point& point, const Target& target,
                   Toolchain& toolchain) {
  const Built built = build_series(series, pattern, point, target, toolchain);
  BuildRow row{built.result};
  if (row.result.status != Status::ok) return row;
  if (series.is_hosted()) {
    row.result.status = Status::unsupported;
    row.result.reason = "PyTorch compiles only on a GPU, as it is swept";
  }
  for (const Launch& launch : built.contestant.plan.launches) {
    if (launch.kind != Launch::Kind::kernel || find_named(row.kernels, launch.kernel)) continue;
    row.kernels.push_back(*find_named(built.contestant.binaries[launch.program].kernels, launch.kernel));
  }
  return row;
}

}  // namespace

std::vector<BuildRow> build_corpus(const ChosenCorpus& corpus, const Target& target, Toolchain& toolchain) {
  ThreadPool pool;
  // A cache that travels must hold isokern's own kernels too.
  const auto oracles = pool.submit([&] { compile_oracles(target, toolchain); });
  std::vector<std::vector<std::shared_future<BuildRow>>> points;
  size_t total = 0;
  for (const ChosenPattern& chosen : corpus.patterns) {
    for (const Point* point : chosen.points) {
      if (target.is_host() && !point->is_check) continue;
      auto& pending = points.emplace_back();
      for (const Series& series : chosen.series) {
        pending.push_back(pool.submit(
            [&, point] { return build_row(series, *chosen.pattern, *point, target, toolchain); }));
      }
      total += pending.size();
    }
  }
  std::vector<BuildRow> rows;
  for (ProgressMeter meter(total); const auto& pending : points) {
    std::vector<Result> results;
    for (const auto& one : pending) results.push_back(rows.emplace_back(one.get()).result);
    meter.add(results);
  }
  oracles.get();
  return rows;
}

}  // namespace isokern
