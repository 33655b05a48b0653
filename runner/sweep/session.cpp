#include "runner/sweep/session.hpp"

#include "corpus/support/log.hpp"
#include "runner/sweep/precompile.hpp"
#include "runner/sweep/results.hpp"
#include "runner/system/locations.hpp"
#include "runner/workers/kinds.hpp"

namespace isokern {
namespace {

/// Applies what the checks have shown to a series' build. Returns its outcome, if one of them is that
/// already.
const Outcome* heed_checks(const Task& task, const Series& series, bool timed, Built& built) {
  if (!built.verdict.ok()) return nullptr;
  const Outcome* own = task.checks->outcome_at(series, *task.point);
  if (own && (!timed || !passed(own->verdict.status))) {
    built.series.withdrawn = true;
    return own;
  }
  built.verdict = task.checks->failure(series).value_or(Verdict{});
  // What no check vouches for meets the edge draws at the point instead.
  built.series.stressed = series.kind->gated && !task.checks->cover(series, built.series.plan);
  return nullptr;
}

}  // namespace

Session::Session(SessionSettings settings)
    : settings_(std::move(settings)),
      toolchain_(settings_.toolchain),
      builder_(toolchain_, device().target()) {}

void Session::renew(uint64_t seed) {
  settings_.seed = seed;
  toolchain_.forget_sources();
}

Conditions Session::conditions() const {
  Conditions conditions{.device = device().record.name,
                        .sms = device().record.sms,
                        .timeout_seconds = settings_.timeout_seconds};
  if (const std::optional<TimerSettings>& timing = settings_.timing) {
    conditions.timer = timing->timer == "events" ? timing->timer : kind_of(device()).fine_timer;
    conditions.cache_state = timing->cache_state;
    conditions.estimator = timing->estimator;
  }
  return conditions;
}

std::string Session::why_not_here(const Point& point) const {
  if (settings_.serves_python) return "";
  return builder_.target().why_not_here(point.is_check, settings_.timing.has_value());
}

void Session::start(const std::vector<Task>& tasks) {
  if (!lanes_.empty()) return;
  const auto needs_python = [](const Task& task) {
    return std::ranges::any_of(task.series, [](const Series& series) { return series.kind->in_python; });
  };
  const bool captures = builder_.target().backend().runs_ptx && std::ranges::any_of(tasks, needs_python) &&
                        toolchain_.installed_version("torch");
  const bool in_python = captures || settings_.serves_python;
  Setup setup = builder_.build_oracles();
  for (const DeviceInfo& info : settings_.devices) {
    setup.device = {info, settings_.timing};
    const WorkerSettings native = native_worker(setup, settings_.timeout_seconds);
    lanes_.push_back({info, Worker(in_python ? python_worker(native, settings_.toolchain.cache) : native),
                      settings_.sanitize ? sanitized_workers(native) : std::vector<WorkerSettings>{}});
  }
  const bool timed = settings_.timing.has_value();
  const auto precompile = [&] {
    if (captures) precompile_torch(tasks, builder_, settings_.toolchain.cache, device(), timed);
  };
  // What other processes hold of the GPU's memory decides where a worker's buffers lie, and with that a short
  // kernel's time. So a sweep's workers start once the helpers are gone. A Python caller keeps its memory
  // anyway.
  const bool helpers_go_first = timed && !settings_.serves_python;
  if (helpers_go_first) precompile();
  std::vector<std::future<void>> starting;
  for (Lane& lane : lanes_) starting.push_back(std::async(std::launch::async, &Worker::start, &lane.worker));
  if (!helpers_go_first) precompile();
  for (std::future<void>& started : starting) started.get();
}

std::vector<FutureBuild> Session::prepare(const Task& task) {
  task.checks->prepare(task.series, builder_);
  std::vector<FutureBuild> builds;
  for (Series series : task.series) {
    if (series.unavailable.empty()) series.unavailable = why_not_here(*task.point);
    builds.push_back(builder_.start(series, task.checks->pattern(), *task.point));
  }
  return builds;
}

std::vector<Result> Session::measure(const Task& task, const std::vector<FutureBuild>& prepared,
                                     size_t device) {
  Lane& lane = lanes_.at(device);
  task.checks->run(task.series, settings_.seed, lane, builder_);

  const bool timed = settings_.timing.has_value();
  std::vector<Built> builds;
  std::vector<const Outcome*> known;
  for (size_t i = 0; i < task.series.size(); ++i)
    known.push_back(heed_checks(task, task.series[i], timed, builds.emplace_back(prepared[i].get())));

  const Report report = run_job(task.graph(), builds, timed ? Purpose::time : Purpose::gate,
                                settings_.seed + 1, lane.worker, task.examples);

  Setting setting{task.pattern(),      task.graph(), builder_.target(),
                  task.checks->hash(), conditions(), lane.device};
  setting.conditions.device_uuid = lane.device.record.uuid;
  std::vector<Result> results;
  for (size_t i = 0; i < builds.size(); ++i) {
    results.push_back(make_result(setting, builds[i], known[i] ? *known[i] : report.outcomes[i]));
    if (timed && !builds[i].record.binary_hash.empty())
      results.back().binaries = binaries_to_keep(builds[i].series, setting.target);
    // A compiler that could not write its files says no more than that it failed.
    if (results.back().status == Status::compile_error) require_temporary_space();
  }
  return results;
}

TimerReadings Session::selftest() {
  start({});
  return lanes_.front().worker.selftest();
}

void Session::finish() {
  for (Lane& lane : lanes_) {
    if (const std::optional<std::string> output = lane.worker.finish())
      log::debug("a worker did not end well: {}", trim(*output));
  }
}

}  // namespace isokern
