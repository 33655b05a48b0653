#include "tools/workflows/building.hpp"

#include "corpus/support/version.hpp"
#include "runner/sweep/results.hpp"
#include "tools/workflows/candidates.hpp"
#include "tools/workflows/needs.hpp"
#include "tools/workflows/progress.hpp"

namespace isokern {
namespace {

Result build_one(const Series& series, const TracedPattern& pattern, const Point& point, Builder& builder,
                 bool with_binaries) {
  Built built = builder.build(series, pattern, point);
  if (built.verdict.ok() && series.kind->in_python)
    built.verdict = {Status::unsupported, "PyTorch compiles only on a GPU, as it is swept"};
  Outcome outcome{built.verdict};
  if (built.verdict.ok()) outcome.launches = planned_launches(built.series);
  Result result = make_result({pattern, pattern.graph_at(point), builder.target()}, built, outcome);
  if (with_binaries && built.verdict.ok()) result.binaries = binaries_to_keep(built.series, builder.target());
  return result;
}

/// The points lie in one vector, so this map has them in the pattern's order.
using Builds = std::map<const Point*, std::vector<Series>>;

/// A candidate is timed at its point, and gated at every check.
void add_candidates(const ChosenPattern& chosen, const Point& point, const Target& target, size_t limit,
                    Builds& builds) {
  const TracedPattern& pattern = *chosen.pattern;
  for (const Series& series : chosen.series) {
    if (series.named.tuned) continue;
    for (const Tuning& tuning : tuning_candidates({{series}, pattern.graph_at(point), target}, limit)) {
      const Series candidate = candidate_of(series, tuning);
      for (const Point& place : pattern.points) {
        const bool needed = &place == &point || (place.is_check && series.kind->gated);
        if (needed && !find_named(builds[&place], candidate.name)) builds[&place].push_back(candidate);
      }
    }
  }
}

Builds builds_of(const ChosenPattern& chosen, const Target& target, size_t candidates) {
  Builds builds;
  for (const Point* point : chosen.points) {
    if (target.why_not_here(point->is_check, /*timed=*/false).empty()) builds[point] = chosen.series;
  }
  for (const Point* point : chosen.points) {
    const bool timed = target.why_not_here(point->is_check, /*timed=*/true).empty();
    if (timed && candidates > 0) add_candidates(chosen, *point, target, candidates, builds);
  }
  return builds;
}

}  // namespace

std::vector<Result> build_corpus(const ChosenCorpus& corpus, const Target& target, Toolchain& toolchain,
                                 size_t candidates, const BuildKeeper& keep) {
  Builder builder(toolchain, target);
  ThreadPool& pool = builder.pool();
  // A cache that travels must hold isokern's own kernels too.
  const auto oracles = pool.submit([&] { builder.build_oracles(); });
  std::vector<std::vector<std::shared_future<Result>>> points;
  size_t total = 0;
  for (const ChosenPattern& chosen : corpus.patterns) {
    for (const auto& [point, all_series] : builds_of(chosen, target, candidates)) {
      if (!point->is_check) warn_if_too_large(chosen.pattern->graph_at(*point));
      auto& pending = points.emplace_back();
      for (const Series& series : all_series) {
        pending.push_back(pool.submit([&, point, series] {
          return build_one(series, *chosen.pattern, *point, builder, keep != nullptr);
        }));
      }
      total += pending.size();
    }
  }
  std::vector<Result> all;
  for (ProgressMeter meter(total); auto& pending : points) {
    std::vector<Result> results;
    for (const auto& one : std::exchange(pending, {})) results.push_back(one.get());
    meter.add(results);
    if (keep) keep(results);
    for (Result& result : results) all.emplace_back(std::move(result)).binaries.clear();
  }
  oracles.get();
  return all;
}

BuildKeeper keep_builds_in(const RunRequest& request, const Target& target, const fs::path& corpus) {
  if (!target.backend().runs_ptx) fail("--name keeps a GPU's binaries; name one's --arch");
  check_run_name(request.name);
  const auto store = std::make_shared<Store>(request.db, Store::Mode::write);
  if (store->find_run(request.name))
    fail_at({store->path()}, "already has a run '{}'; choose another --name", request.name);
  const Run run{request.name,           utc_now(),
                request.command,        git_commit_of(corpus),
                std::string(version()), {{.name = target.arch, .arch = target.arch, .sms = target.sms}}};
  const int64_t run_id = store->begin_run(run, /*resume=*/false);
  return [store, run_id, target, labels = std::set<std::string>()](std::vector<Result> results) mutable {
    for (Result& result : results) {
      result.conditions = {.device = target.arch, .sms = target.sms};
      if (result.status == Status::ok) {
        result.status = Status::unverified;
        result.reason = "built, but not run";
      }
      const BuildRecord& build = result.build;
      if (!build.compiler_version.empty() && labels.insert(build.compiler).second)
        store->note_compiler(run_id, build.compiler, build.compiler_version);
    }
    store->add_point(run_id, results);
  };
}

}  // namespace isokern
