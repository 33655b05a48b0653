#include "tools/workflows/trial.hpp"

#include "corpus/graph/work.hpp"
#include "corpus/pattern/corpus.hpp"
#include "runner/sweep/pipeline.hpp"

namespace isokern {
namespace {

Series candidate_series(const std::string& name, const fs::path& file) {
  if (find_named(generated_kinds(), name))
    fail("'{}' is a series that isokern makes itself; give the candidate another name", name);
  Port port = load_port_file(file.string());
  port.name = name;
  const SeriesKind& kind = kind_of_candidate(port);
  const std::string compiler = port.error.empty() ? port.compiler : "nvrtc";
  return {name, {name}, &kind, std::make_shared<const Port>(std::move(port)), compiler};
}

/// The host takes about two microseconds for each operation, over all the draws.
void require_bearable(const Graph& graph, const Target& target) {
  constexpr int64_t kMostOnTheHost = 100'000'000;
  int64_t operations = flops_of(graph);
  for (const Input& input : graph.inputs) operations += numel(input.layout.shape);
  if (target.backend().runs_real_sizes || operations <= kMostOnTheHost) return;
  fail(
      "the examples '{}' are too large for the CPU: they come to {} elements and operations, and the limit "
      "is {}. Put them on a GPU, or give smaller ones",
      graph.point.name, operations, kMostOnTheHost);
}

Task task_of(const TrialPoint& point, const Trial& trial) {
  const auto pattern = std::make_shared<const TracedPattern>(load_pattern(point.pattern));
  Task task{std::make_shared<Checks>(pattern, Checks::Extent::one_point),
            &pattern->points.front(),
            {},
            point.examples};
  for (const auto& [name, file] : trial.candidates) task.series.push_back(candidate_series(name, file));
  for (const std::string& name : trial.beside) {
    const SeriesKind* kind = find_named(generated_kinds(), name);
    if (!kind) fail("isokern makes no series '{}'{}", name, suggestion(name, names_of(generated_kinds())));
    if (!kind->accepts || kind->accepts(task.graph()))
      task.series.push_back({name, {name}, kind, nullptr, kind->compiler});
  }
  return task;
}

std::vector<Result> gate_only(std::vector<Task> tasks, Session& session) {
  std::vector<Result> results;
  Pipeline pipeline(session, std::move(tasks));
  while (std::optional<Measured> measured = pipeline.next()) {
    if (!measured->broken.empty()) fail("{}", measured->broken);
    std::ranges::move(measured->results, std::back_inserter(results));
  }
  return results;
}

}  // namespace

std::vector<Result> run_trial(const Trial& trial, Session& session) {
  session.renew(trial.seed);
  std::vector<Task> tasks;
  for (const TrialPoint& point : trial.points) tasks.push_back(task_of(point, trial));
  for (const Task& task : tasks) require_bearable(task.graph(), session.builder().target());
  if (!trial.run) return gate_only(std::move(tasks), session);

  Recording recording(*trial.run, session, trial.points.at(0).pattern);
  const Recorded recorded = recording.record(std::move(tasks), /*again=*/true);
  if (!recorded.sound) fail("the reference could not be computed");
  std::vector<Result> results = recording.store().results({.run = recorded.run, .device = recorded.device});
  std::erase_if(results, [&](const Result& result) { return !recorded.has(result); });
  return results;
}

}  // namespace isokern
