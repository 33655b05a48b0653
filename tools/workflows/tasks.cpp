#include "tools/workflows/tasks.hpp"

#include <set>

#include "compare/rerun.hpp"
#include "corpus/support/log.hpp"
#include "tools/workflows/progress.hpp"

namespace isokern {
namespace {

using Hashes = std::pair<std::string, std::string>;

RerunKey key_of(const Task& task, const Series& series) {
  return {task.checks->pattern().name, task.point->name, series.name};
}

/// Keeps the series for which `known` has no result of the same pattern and source.
void keep_changed(std::vector<Task>& tasks, const std::map<RerunKey, Hashes>& known, Session& session) {
  narrow(tasks, [&](const Task& task, const Series& series) {
    const auto found = known.find(key_of(task, series));
    return found == known.end() || found->second != Hashes{point_hash(task.checks->pattern(), *task.point),
                                                           source_hash_of(series, session.toolchain())};
  });
}

std::string why_not_tuned(const Task& task, const Series& series, const Target& target) {
  const Pattern& pattern = task.checks->pattern();
  const PlannedPort planned =
      plan_series(series, pattern, *task.point, trace_reference(pattern, *task.point, target));
  if (planned.verdict.status == Status::unsupported) return planned.verdict.reason;
  if (planned.verdict.ok() && planned.tunables.empty())
    return series.untuned_name() + " has no tune(...) line";
  return "not tuned for this point, source and device; run 'isokern tune'";
}

}  // namespace

std::vector<Task> make_tasks(const ChosenCorpus& corpus, const Session& session, bool points_were_named) {
  std::vector<Task> tasks;
  for (const ChosenPattern& chosen : corpus.patterns) {
    const auto checks = std::make_shared<Checks>(chosen.pattern);
    for (const Point* point : chosen.points) {
      if (points_were_named || session.why_not_here(*point).empty())
        tasks.push_back({checks, point, chosen.series});
    }
  }
  return tasks;
}

void narrow(std::vector<Task>& tasks, const std::function<bool(const Task&, const Series&)>& keep) {
  for (Task& task : tasks)
    std::erase_if(task.series, [&](const Series& series) { return !keep(task, series); });
  std::erase_if(tasks, [](const Task& task) { return task.series.empty(); });
}

TuningKey tuning_key(const Task& task, Series series, Session& session) {
  const Pattern& pattern = task.checks->pattern();
  series.tuning.clear();
  return {pattern.name,
          task.point->name,
          series.untuned_name(),
          session.device().record.name,
          point_hash(pattern, *task.point),
          source_hash_of(series, session.toolchain())};
}

void look_up_tunings(std::vector<Task>& tasks, const Store& store, Session& session) {
  for (Task& task : tasks) {
    for (Series& series : task.series) {
      if (!series.is_best()) continue;
      const std::optional<Tuning> tuning = store.find_tuning(tuning_key(task, series, session));
      series.tuning = tuning.value_or(Tuning{});
      if (!tuning) series.unavailable = why_not_tuned(task, series, session.device().target());
    }
  }
}

void drop_done(std::vector<Task>& tasks, const std::vector<DoneKey>& done, Session& session) {
  std::map<RerunKey, Hashes> known;
  for (const DoneKey& key : done) {
    if (key.device != session.device().record.name || key.status == Status::unsupported) continue;
    known[{key.pattern, key.point, key.port}] = {key.pattern_hash, key.source_hash};
  }
  keep_changed(tasks, known, session);
}

void keep_reruns(std::vector<Task>& tasks, const Store& store, const std::string& only, Session& session) {
  std::set<std::pair<std::string, std::string>> points;
  std::set<std::string> ports;
  for (const Task& task : tasks) {
    points.emplace(task.checks->pattern().name, task.point->name);
    for (const Series& series : task.series) ports.insert(series.name);
  }
  std::vector<Result> newest = store.results({.device = session.device().record.name, .newest_only = true});
  std::erase_if(newest,
                [&](const Result& result) { return !points.contains({result.pattern, result.point}); });

  if (only == "changed") {
    std::map<RerunKey, Hashes> known;
    for (const Result& result : newest)
      known[{result.pattern, result.point, result.port}] = {result.pattern_hash, result.build.source_hash};
    return keep_changed(tasks, known, session);
  }
  const std::vector<RerunKey> picked = pick_reruns(newest, only, {ports.begin(), ports.end()});
  const std::set<RerunKey> wanted(picked.begin(), picked.end());
  narrow(tasks,
         [&](const Task& task, const Series& series) { return wanted.contains(key_of(task, series)); });
}

bool run_tasks(Session& session, std::vector<Task> tasks,
               const std::function<void(const Task&, std::vector<Result>)>& on_results) {
  size_t total = 0;
  for (const Task& task : tasks) total += task.series.size();
  session.start(tasks);
  ProgressMeter meter(total);
  std::set<std::string> reported;
  session.run(std::move(tasks), {[&](const Task& task, std::vector<Result> results) {
                                   meter.add(results);
                                   on_results(task, std::move(results));
                                 },
                                 [&](const Task& task, const std::string& why) {
                                   meter.skip(task.series.size());
                                   if (reported.insert(why).second) log::write(log::Level::error, why);
                                 }});
  return reported.empty();
}

}  // namespace isokern
