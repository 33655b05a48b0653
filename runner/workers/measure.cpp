#include "runner/workers/measure.hpp"

#include <random>

#include "runner/workers/cublas.hpp"
#include "runner/workers/entrant.hpp"
#include "runner/workers/ranges.hpp"

namespace isokern {
namespace {

/// One job: the contestants that are still in it, and what is known of each.
class Contest {
 public:
  Contest(const Job& job, Bench& bench, Workspace& workspace)
      : job_(job),
        bench_(bench),
        workspace_(workspace),
        outcomes_(job.contestants.size()),
        random_(job.seed) {}

  Report run() {
    // Timed indices are the same in every sweep. Those of the last gate are not, so they cannot be built in.
    const Draw timed{job_.seed, fixed_index_seed(workspace_.pattern(), workspace_.point())};
    draw(timed);
    admit();
    gate(everyone(), 0, "");
    if (job_.timed && !entrants_.empty()) time_interleaved();
    gate_repeatedly(stressed());
    draw(fresh_draw());
    gate(everyone(), 1, "on new inputs at the same addresses");
    if (workspace_.point().is_check || !stressed().empty()) gate_under_stress();
    if (job_.timed) expose_memory(timed.index_seed);
    bench_.send(Progress{});
    return {std::move(outcomes_), workspace_.power()};
  }

 private:
  using Group = std::vector<size_t>;

  Group everyone() const {
    Group group;
    for (const auto& entry : entrants_) group.push_back(entry.first);
    return group;
  }

  Group stressed() const {
    Group group = everyone();
    std::erase_if(group, [&](size_t i) { return !job_.contestants[i].stressed; });
    return group;
  }

  Draw fresh_draw(const Stress& stress = kPlain) { return {random_(), random_(), stress}; }

  bool draw(const Draw& inputs) {
    bench_.send(Progress{});
    return workspace_.draw(inputs);
  }

  void admit() {
    for (size_t i = 0; i < job_.contestants.size(); ++i) {
      if (job_.contestants[i].withdrawn) continue;
      // Python may be compiling, which is not what --timeout limits.
      bench_.send(Progress{static_cast<int>(i), !job_.contestants[i].hosted.empty()});
      try {
        if (job_.contestants[i].by_cublas) outcomes_[i].result.build.compiler_version = cublas_version();
        outcomes_[i].result.launches =
            entrants_.try_emplace(i, job_.contestants[i], workspace_, bench_.capture)
                .first->second.launches();
      } catch (const Unfit& unfit) {
        eliminate(i, {unfit.verdict}, "");
      } catch (const OutOfMemory& error) {
        eliminate(i, {{Status::crashed, error.what()}}, "");
      }
    }
  }

  void eliminate(size_t i, const GateResult& judgement, const std::string& when) {
    Attempt& outcome = outcomes_[i];
    const Result& so_far = outcome.result;
    outcome = {{.status = judgement.verdict.status,
                .reason = (when.empty() ? "" : when + ": ") + judgement.verdict.reason,
                .margin = so_far.margin,
                .max_abs_error = so_far.max_abs_error,
                .launches = so_far.launches},
               judgement.structural};
    bench_.send(Elimination{i, outcome});
    entrants_.erase(i);
  }

  /// Nothing, if the contestant fails.
  std::optional<Times> take_turn(size_t i, const Entrant::Turn& turn, const std::string& when) {
    auto [judgement, times] =
        entrants_.at(i).take_turn(turn, [&] { bench_.send(Progress{static_cast<int>(i)}); });
    if (Result& result = outcomes_[i].result; job_.contestants[i].gated) {
      result.margin = std::max(result.margin.value_or(0), judgement.margin);
      result.max_abs_error = std::max(result.max_abs_error.value_or(0), judgement.max_abs_error);
    }
    if (judgement.verdict.ok()) return std::move(times);
    eliminate(i, judgement, when);
    return std::nullopt;
  }

  void gate(const Group& group, size_t poison, const std::string& when) {
    for (const size_t i : group) take_turn(i, {{true}, poison}, when);
  }

  /// For a port that is right only at first, or only now and then.
  void gate_repeatedly(const Group& group) {
    constexpr double kBudgetSeconds = 0.02;
    for (const size_t i : group) {
      const auto runs =
          static_cast<size_t>(std::clamp(kBudgetSeconds / entrants_.at(i).seconds_per_run(), 4.0, 32.0));
      take_turn(i, {std::vector<bool>(runs, true), 1}, "when run again");
    }
  }

  void gate_under_stress() {
    size_t poison = 0;
    for (const Stress& stress : kStresses) {
      if (draw(fresh_draw(stress)))
        gate(stressed(), poison++ % kPoisons.size(), fmt::format("with {}", stress.description));
    }
  }

  /// One sample that the port cannot foresee, or all of them where the gate costs next to nothing.
  std::vector<bool> samples_to_gate(size_t count) {
    constexpr int64_t kCheapBytes = 256 << 10;
    std::vector<bool> gated(count, total_bytes(workspace_.reference().writes) <= kCheapBytes);
    gated[random_() % gated.size()] = true;
    return gated;
  }

  size_t runs_in_a_turn(size_t i, int wanted) const {
    const double fitting = bench_.settings.turn_limit_seconds / entrants_.at(i).seconds_per_run();
    return static_cast<size_t>(std::min<double>(std::max(fitting, 1.0), wanted));
  }

  void time_interleaved() {
    const bool cold = bench_.settings.cache_state == "cold";
    for (const size_t i : everyone()) {
      take_turn(i,
                {std::vector<bool>(runs_in_a_turn(i, bench_.settings.warmup), true), 1, bench_.timer, cold},
                "while warming up");
    }
    std::map<size_t, size_t> samples;
    for (const size_t i : everyone()) samples[i] = runs_in_a_turn(i, bench_.settings.rep);
    size_t poison = 0;
    const std::vector<Round> rounds = run_rounds(bench_.settings, bench_.drift, [&] {
      Group order = everyone();
      order.push_back(kControl);
      std::ranges::shuffle(order, random_);
      poison = (poison + 1) % kPoisons.size();
      Round round;
      for (const size_t i : order) {
        if (i == kControl) {
          bench_.send(Progress{});
          round.control_us = bench_.timer->time_control();
        } else if (std::optional<Times> times = take_turn(
                       i, {samples_to_gate(samples[i]), poison, bench_.timer, cold}, "while it was timed")) {
          round.turns[i] = std::move(*times);
        }
      }
      bench_.send(Progress{});
      round.disturbances = bench_.timer->disturbances();
      return round;
    });
    for (const size_t i : everyone()) summarise(rounds, i, bench_.settings, outcomes_[i].result);
  }

  /// A port that recognises its inputs and replays its answer is always right, but slow on new inputs.
  void expose_memory(uint64_t index_seed) {
    constexpr int kTrials = 5;
    Group suspects = everyone();
    std::erase_if(suspects, [&](size_t i) { return !job_.contestants[i].gated; });
    std::map<size_t, float> new_us, same_us;
    const auto clear_those_no_slower = [&](const Draw& draw, bool is_new) {
      bench_.send(Progress{});
      workspace_.refill(draw);
      std::erase_if(suspects, [&](size_t i) {
        const std::optional<Times> times =
            take_turn(i, {{false, false}, 0, bench_.timer, true}, "on new inputs");
        if (!times) return true;
        if (is_new) new_us[i] = times->best()[0];
        same_us[i] = times->best()[is_new ? 1 : 0];
        return !bench_.timer->is_clearly_slower(new_us[i], same_us[i]);
      });
    };
    for (int trial = 0; trial < kTrials && !suspects.empty(); ++trial) {
      const Draw draw{random_(), index_seed};
      clear_those_no_slower(draw, true);
      // An honest kernel can be much slower straight after a fill, whatever it wrote. So a suspect is also
      // timed after the same inputs have been written once more.
      if (!suspects.empty()) clear_those_no_slower(draw, false);
    }
    for (const size_t i : suspects) {
      eliminate(
          i,
          {{Status::wrong,
            fmt::format("it remembers earlier runs: {:.1f} µs on new inputs, and {:.1f} µs on the same again",
                        new_us[i], same_us[i])}},
          "");
    }
  }

  static constexpr size_t kControl = SIZE_MAX;

  const Job& job_;
  Bench& bench_;
  Workspace& workspace_;
  std::map<size_t, Entrant> entrants_;
  std::vector<Attempt> outcomes_;
  std::mt19937_64 random_;
};

}  // namespace

Report measure(const Job& job, Bench& bench) {
  const Pattern pattern = parse_pattern(job.pattern_name, job.pattern_file, job.pattern_source);
  const Point& point = *find_named(pattern.points, job.point);
  const ProfilerRange pattern_range(pattern.name);
  const ProfilerRange point_range(point.name);
  std::optional<Workspace> workspace;
  try {
    workspace.emplace(bench.device, bench.tier0, pattern, point, bench.guarded);
  } catch (const OutOfMemory& error) {
    if (point.is_check) fail_at(point.where, "the check '{}' is too large: {}", point.name, error.what());
    const Result result{.status = Status::unsupported,
                        .reason = fmt::format("the point and its reference do not fit; {}", error.what())};
    return {std::vector(job.contestants.size(), Attempt{result})};
  }
  return Contest(job, bench, *workspace).run();
}

}  // namespace isokern
