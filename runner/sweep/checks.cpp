#include "runner/sweep/checks.hpp"

#include "corpus/graph/work.hpp"
#include "corpus/support/hash.hpp"
#include "corpus/support/log.hpp"
#include "corpus/support/version.hpp"
#include "oracles/kernels/builtin_program.hpp"

namespace isokern {
namespace {

/// What tells a launch at one point as the same at another: its plan line in a file. A mirror has another
/// text at each point, but names its kernels for their schedules.
std::string identity_of(const Launch& launch, const Plan& plan, const Series& series) {
  if (series.kind->is_port && !series.port) return launch.kernel;
  const Port* substitute = series.port ? series.port->substitute.get() : nullptr;
  const bool is_deferred = substitute && plan.programs.front().file == substitute->file;
  return fmt::format("{}{}", is_deferred ? "deferred " : "", launch.line);
}

std::set<std::string> reached_launches(const Series& series, const std::vector<FutureBuild>& builds) {
  std::set<std::string> reached;
  for (const FutureBuild& build : builds) {
    if (is_failure(build.get().verdict.status)) return {};
    if (!build.get().verdict.ok()) continue;
    const Plan& plan = build.get().series.plan;
    for (const Launch& launch : plan.launches) reached.insert(identity_of(launch, plan, series));
  }
  return reached;
}

void warn_of_unreached_launches(const Port& port, const std::set<std::string>& reached) {
  for (const Statement& statement : port.plan) {
    if (statement.value.name == "launch" && !reached.empty() &&
        !reached.contains(std::to_string(statement.where.line))) {
      log::warn("{}: no check reaches this launch", statement.where.text());
    }
  }
}

std::string gate_hash_of(const Pattern& pattern, const std::vector<const Point*>& checks,
                         Checks::Extent extent) {
  static const std::string kOwnGate = Hasher().add(version()).add(oracle_program().source).hex();
  Names parts{extent == Checks::Extent::whole ? point_hash(pattern, {}) : ""};
  for (const Point* check : checks) parts.push_back(check->name + point_hash(pattern, *check));
  for (const InputSpec& input : pattern.inputs) {
    if (!input.stress) parts.push_back("unstressed " + input.name);
  }
  if (pattern.bytes_read) parts.push_back("read " + to_text(pattern.bytes_read->expr));
  if (pattern.bytes_written) parts.push_back("written " + to_text(pattern.bytes_written->expr));
  if (pattern.flops) parts.push_back("flops " + to_text(pattern.flops->expr));
  std::ranges::sort(parts);
  return Hasher().add(kOwnGate).add(join(parts, "\n")).hex();
}

}  // namespace

Checks::Checks(std::shared_ptr<const TracedPattern> pattern, Extent extent) : pattern_(std::move(pattern)) {
  for (const Point& point : pattern_->points) {
    if (point.is_check) points_.push_back(&point);
  }
  hash_ = gate_hash_of(*pattern_, points_, extent);
}

Checks::Entry& Checks::entry(const Series& series) {
  const std::lock_guard lock(entries_mutex_);
  return entries_[{series.name, series.tuning}];
}

void Checks::prepare(const std::vector<Series>& series, Builder& builder) {
  const std::lock_guard lock(entries_mutex_);
  for (const Series& one : series) {
    const auto [found, is_new] = entries_.try_emplace({one.name, one.tuning});
    if (!is_new || !one.kind->gated) continue;
    for (const Point* check : points_) found->second.builds.push_back(builder.start(one, pattern_, *check));
  }
}

/// A port that has hung at one check is not waited for again at each of the others.
Built Checks::ready_for_check(const Series& series, size_t check) {
  const Entry& known = entry(series);
  Built built = known.builds[check].get();
  built.series.stressed = true;
  for (size_t earlier = 0; earlier < check && built.verdict.ok(); ++earlier) {
    if (known.outcomes[earlier].verdict.status == Status::timeout)
      built.verdict = {Status::timeout,
                       fmt::format("not run, since at check '{}' it did not end", points_[earlier]->name)};
  }
  return built;
}

void Checks::run(const std::vector<Series>& series, uint64_t seed, Lane& lane, Builder& builder) {
  const std::lock_guard lock(running_mutex_);
  if (!broken_.empty()) throw BrokenPattern(broken_);
  std::vector<Series> fresh = series;
  std::erase_if(fresh, [&](const Series& one) { return entry(one).builds.empty(); });
  if (fresh.empty() && surveyed_) return;
  try {
    Sharpness sharpness;
    for (size_t check = 0; check < points_.size(); ++check) {
      std::vector<Built> builds;
      for (const Series& one : fresh) builds.push_back(ready_for_check(one, check));
      Report report = run_job(pattern_->graph_at(*points_[check]), builds, Purpose::check, seed, lane.worker);
      add_check(sharpness, report.sharpness);
      for (size_t i = 0; i < fresh.size(); ++i)
        entry(fresh[i]).outcomes.push_back(std::move(report.outcomes[i]));
    }
    if (!std::exchange(surveyed_, true)) refuse_if_blunt(sharpness);
  } catch (const BrokenPattern& error) {
    broken_ = error.what();
    throw;
  }
  for (const Series& one : fresh) {
    entry(one).reached = reached_launches(one, entry(one).builds);
    if (one.port && one.name == one.port->name && one.tuning.empty())
      warn_of_unreached_launches(*one.port, entry(one).reached);
    entry(one).builds.clear();
  }
  std::erase_if(fresh, [&](const Series& one) { return !one.kind->is_port || failure(one); });
  if (!lane.sanitizers.empty() && !fresh.empty()) run_sanitized(fresh, seed, lane, builder);
}

/// Gives for each check a failure of any of the series.
std::vector<Verdict> Checks::sanitize(const std::vector<Series>& series, uint64_t seed, const Lane& lane,
                                      Builder& builder) {
  std::vector<Verdict> verdicts(points_.size());
  for (const WorkerSettings& settings : lane.sanitizers) {
    Worker worker(settings);
    std::vector<Verdict*> cleared;
    for (size_t i = 0; i < points_.size(); ++i) {
      if (!verdicts[i].ok()) continue;
      std::vector<Built> builds;
      for (const Series& one : series)
        builds.push_back(builder.build(one, *pattern_, *points_[i], /*sanitized=*/true));
      const Report report = run_job(pattern_->graph_at(*points_[i]), builds, Purpose::gate, seed, worker);
      bool ran = false;
      for (const Outcome& outcome : report.outcomes) {
        if (is_failure(outcome.verdict.status)) verdicts[i] = outcome.verdict;
        ran |= passed(outcome.verdict.status);
      }
      if (ran && verdicts[i].ok()) cleared.push_back(&verdicts[i]);
    }
    // A race does not stop the kernel, so it is known only at the end, and not at which check.
    if (const std::optional<std::string> findings = worker.finish()) {
      for (Verdict* verdict : cleared)
        *verdict = {Status::wrong, "the sanitizer found: " + cause_in(*findings)};
    }
  }
  return verdicts;
}

void Checks::run_sanitized(const std::vector<Series>& series, uint64_t seed, const Lane& lane,
                           Builder& builder) {
  // A sanitizer is slow to start, so the series go together, and alone only to find which one it objects to.
  const std::vector<Verdict> verdicts = sanitize(series, seed, lane, builder);
  if (std::ranges::none_of(verdicts, is_failure, &Verdict::status)) return;
  std::string doubt;
  if (series.size() > 1) {
    for (const Series& one : series) run_sanitized({one}, seed, lane, builder);
    if (std::ranges::any_of(series, [&](const Series& one) { return failure(one).has_value(); })) return;
    // A fault that comes and goes is still a fault, and none of them has been cleared of it.
    doubt =
        fmt::format("one of {} failed under a sanitizer, and none did again alone: ", join(names_of(series)));
  }
  for (const Series& one : series) {
    for (size_t check = 0; check < verdicts.size(); ++check) {
      Verdict& verdict = entry(one).outcomes[check].verdict;
      if (is_failure(verdicts[check].status) && passed(verdict.status))
        verdict = {verdicts[check].status, doubt + verdicts[check].reason};
    }
  }
}

void Checks::refuse_if_blunt(const Sharpness& sharpness) const {
  Names weaknesses;
  for (const OutputSharpness& output : sharpness.outputs) {
    if (std::string spoiled = spoiled_answer_that_passes(output); !spoiled.empty()) {
      weaknesses.push_back(std::move(spoiled));
    } else if (is_constant(output)) {
      weaknesses.push_back(output.name + " is constant");
    }
  }
  // Nobody has to mend what a tool took from a model. Its points are `unverified` where that is so.
  if (!weaknesses.empty() && weaknesses.size() == sharpness.outputs.size() && pattern_->origin.empty()) {
    throw BrokenPattern(fmt::format(
        "{}: the pattern {} is unable to check anything: at every check, {}. Change its fills or its checks",
        pattern_->file, pattern_->name, join(weaknesses, ", and ")));
  }
  for (const std::string& weak : weaknesses) log::warn("{}: at every check, {}", pattern_->file, weak);
}

const Outcome* Checks::outcome_at(const Series& series, const Point& point) {
  const std::vector<Outcome>& outcomes = entry(series).outcomes;
  const size_t check = std::ranges::find(points_, &point) - points_.begin();
  return check < outcomes.size() ? &outcomes[check] : nullptr;
}

bool Checks::cover(const Series& series, const Plan& plan) {
  const Entry& known = entry(series);
  const auto is_ok = [](const Outcome& outcome) { return outcome.verdict.ok(); };
  const auto is_reached = [&](const Launch& launch) {
    return launch.kind != Launch::Kind::kernel || known.reached.contains(identity_of(launch, plan, series));
  };
  return std::ranges::any_of(known.outcomes, is_ok) && std::ranges::all_of(plan.launches, is_reached);
}

std::optional<Verdict> Checks::failure(const Series& series) {
  if (entry(series).outcomes.empty()) return std::nullopt;
  // The largest check tells `imprecise` from `wrong` best, but a fault of memory outranks both.
  const auto weight = [&](const Point* check) {
    const Outcome& outcome = *outcome_at(series, *check);
    const Status status = outcome.verdict.status;
    return std::tuple(is_failure(status), status == Status::compile_error, outcome.structural,
                      total_bytes(writes_of(pattern_->graph_at(*check))));
  };
  const Point& worst = **std::ranges::max_element(points_, {}, weight);
  const Verdict& verdict = outcome_at(series, worst)->verdict;
  if (!is_failure(verdict.status)) return std::nullopt;
  return Verdict{verdict.status, fmt::format("at check '{}': {}", worst.name, verdict.reason)};
}

}  // namespace isokern
