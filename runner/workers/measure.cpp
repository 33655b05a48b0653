#include "runner/workers/measure.hpp"

#include <deque>
#include <random>

#include "corpus/support/estimators.hpp"
#include "oracles/gate/edges.hpp"
#include "oracles/gate/sharp_draws.hpp"
#include "runner/workers/loaded_series.hpp"
#include "runner/workers/ranges.hpp"

namespace isokern {
namespace {

constexpr const char* kCureForChance =
    "it passed on the same inputs when run again, so add the missing barrier, or keep nothing between runs";

/// One job: the series that are still in it, and what is known of each.
class Contest {
 public:
  Contest(const Job& job, Bench& bench, Workspace& workspace)
      : job_(job), bench_(bench), workspace_(workspace), outcomes_(job.series.size()), random_(job.seed) {}

  Report run() {
    // What decides the timed work is the same in every sweep. In later draws it is not, so it cannot be built
    // in.
    draw({job_.seed, fixed_work_seed(job_.graph)});
    admit();
    for (const size_t i : everyone()) take_turn(i, {}, "");
    if (job_.timed && !loaded_.empty()) time_interleaved();
    gate_repeatedly(stressed());
    if (!job_.examples.files.empty()) gate_on_examples();
    gate_on({.description = "on new inputs at the same addresses"}, &Contest::gated);
    for (const Draw& inputs : draws_for_long_reductions(reference())) gate_on(inputs, &Contest::gated);
    if (!stressed().empty()) gate_on_edges(&Contest::stressed);
    sharpen();
    if (job_.timed) expose_memory();
    mark_unverified();
    bench_.send(Progress{});
    return {std::move(outcomes_), workspace_.sharpness()};
  }

 private:
  using Group = std::vector<size_t>;
  /// Asked anew for each draw, since the one before may have eliminated some.
  using Who = Group (Contest::*)() const;

  Group everyone() const {
    Group group;
    for (const auto& entry : loaded_) group.push_back(entry.first);
    return group;
  }

  Group gated() const {
    Group group = everyone();
    std::erase_if(group, [&](size_t i) { return !loaded_.at(i).is_gated(); });
    return group;
  }

  Group stressed() const {
    Group group = everyone();
    std::erase_if(group, [&](size_t i) { return !job_.series[i].stressed; });
    return group;
  }

  const Reference& reference() const { return workspace_.reference(); }

  bool draw(const Draw& inputs, bool is_edge = false) {
    bench_.send(Progress{});
    return workspace_.draw(inputs, is_edge);
  }

  void admit() {
    for (size_t i = 0; i < job_.series.size(); ++i) {
      if (job_.series[i].withdrawn) continue;
      // Python may be compiling, which is not what --timeout limits.
      bench_.send(Progress{static_cast<int>(i), kind_of(job_.series[i]).in_python});
      try {
        const Resident& resident =
            loaded_.try_emplace(i, job_.series[i], workspace_, bench_.python).first->second.resident();
        outcomes_[i] = {.launches = resident.executable.launches,
                        .version = resident.version,
                        .settings = resident.settings};
      } catch (const Unfit& unfit) {
        eliminate(i, {unfit.verdict}, "");
      } catch (const OutOfMemory& error) {
        eliminate(i, {{Status::crashed, error.what()}}, "");
      }
    }
  }

  void eliminate(size_t i, const GateResult& judgement, const std::string& when,
                 const std::string& cure = "") {
    Outcome& outcome = outcomes_[i];
    outcome.verdict = {judgement.verdict.status, in_context(judgement.verdict.reason, when, cure)};
    outcome.structural = judgement.structural;
    outcome.timing = {};
    bench_.send(Elimination{i, outcome});
    loaded_.erase(i);
  }

  bool fails_again(size_t i, const LoadedSeries::Turn& turn) {
    return !loaded_.at(i).take_turn(turn, [] {}).first.verdict.ok();
  }

  /// Nothing, if the series fails.
  std::optional<Times> take_turn(size_t i, const LoadedSeries::Turn& turn, const std::string& when,
                                 const std::string& cure = "") {
    const Progress progress{.series = static_cast<int>(i), .when = cure.empty() ? "" : when, .cure = cure};
    auto [judgement, times] = loaded_.at(i).take_turn(turn, [&] { bench_.send(progress); });
    if (Outcome& outcome = outcomes_[i]; loaded_.at(i).is_gated()) {
      outcome.margin = std::max(outcome.margin.value_or(0), judgement.margin);
      outcome.max_abs_error = std::max(outcome.max_abs_error.value_or(0), judgement.max_abs_error);
    }
    if (judgement.verdict.ok()) return std::move(times);
    eliminate(i, judgement, when, cure.empty() || fails_again(i, turn) ? cure : kCureForChance);
    return std::nullopt;
  }

  /// At a check it draws even for nobody, since that also shows whether the pattern is sound.
  void gate_on(Draw inputs, Who who, bool is_edge = false) {
    inputs.seed = random_();
    inputs.work_seed = random_();
    if (gated().empty() && (job_.timed || !job_.graph.point.is_check)) return;
    if (!draw(inputs, is_edge)) return;
    const size_t poison = ++draws_ % kPoisons.size();
    for (const size_t i : (this->*who)()) take_turn(i, {.poison = poison}, inputs.description, inputs.cure);
  }

  void gate_on_examples() {
    bench_.send(Progress{});
    workspace_.draw_examples();
    for (const size_t i : gated()) take_turn(i, {}, job_.examples.draw().description);
  }

  /// For a port that is right only at first, or only now and then.
  void gate_repeatedly(const Group& group) {
    constexpr double kBudgetSeconds = 0.02;
    for (const size_t i : group) {
      const auto runs =
          static_cast<size_t>(std::clamp(kBudgetSeconds / loaded_.at(i).seconds_per_run(), 4.0, 32.0));
      take_turn(i, {.runs = runs, .poison = 1}, "when run again");
    }
  }

  void gate_on_edges(Who who) {
    for (const Draw& inputs : edge_draws(reference())) gate_on(inputs, who, true);
  }

  /// Draws on until no spoiled answer passes, or there is nothing left to try.
  void sharpen() {
    const Sharpness& sharpness = workspace_.sharpness();
    const auto is_spoilt = [](const OutputSharpness& output) {
      return !spoiled_answer_that_passes(output).empty();
    };
    for (const Draw& inputs : draws_in_reserve(reference())) {
      if (sharpness.blunt_lines == 0 && std::ranges::none_of(sharpness.outputs, is_spoilt)) break;
      gate_on(inputs, &Contest::gated);
    }
    const bool all_have_met_edges = !stressed().empty() && stressed() == gated();
    if (std::ranges::any_of(sharpness.outputs, is_constant) && !all_have_met_edges)
      gate_on_edges(&Contest::gated);
  }

  void mark_unverified() {
    const std::string reason = why_unverified(workspace_.sharpness(), reference());
    for (const size_t i : reason.empty() ? Group{} : gated())
      outcomes_[i].verdict = {Status::unverified, reason};
  }

  size_t runs_in_a_turn(size_t i, int wanted) const {
    const double fitting = bench_.settings.turn_limit_seconds / loaded_.at(i).seconds_per_run();
    return static_cast<size_t>(std::min<double>(std::max(fitting, 1.0), wanted));
  }

  /// The earlier copies are kept for a while, to hold their places.
  void load_elsewhere(size_t i) {
    constexpr size_t kHeldCopies = 32;
    auto& held = earlier_copies_.at(i);
    auto copy = loaded_.extract(i);
    try {
      loaded_.try_emplace(i, job_.series[i], workspace_, bench_.python);
    } catch (const OutOfMemory&) {
      loaded_.insert(std::move(copy));
      return;
    }
    held.push_back(std::move(copy));
    if (held.size() > kHeldCopies) held.pop_front();
    take_turn(i, {}, "when loaded again");
  }

  /// Where its code, graph and scratch happen to lie is worth a percent to a short kernel. So a few samples
  /// at a time come from another copy.
  std::optional<Times> take_turn_on_copies(size_t i, LoadedSeries::Turn turn, const std::string& when) {
    constexpr size_t kRunsOfACopy = 8;
    Times all;
    for (size_t left = turn.runs; left > 0; left -= turn.runs) {
      turn.runs = std::min(left, kRunsOfACopy);
      load_elsewhere(i);
      const std::optional<Times> times = loaded_.contains(i) ? take_turn(i, turn, when) : std::nullopt;
      if (!times) return std::nullopt;
      all.append(*times);
    }
    return all;
  }

  /// A series goes on to copies once it has shown itself short. A library's never does: it has no binary
  /// here, and would take far longer to load than to time.
  std::optional<Times> take_timed_turn(size_t i, const LoadedSeries::Turn& turn, const std::string& when) {
    if (earlier_copies_.contains(i)) return take_turn_on_copies(i, turn, when);
    std::optional<Times> times = take_turn(i, turn, when);
    const bool is_short = times && turn.runs > 0 && bench_.timer->feels_placement(median(times->best()));
    if (is_short && !job_.series[i].binaries.empty()) earlier_copies_.try_emplace(i);
    return times;
  }

  void time_interleaved() {
    const bool cold = bench_.settings.cache_state == "cold";
    for (const size_t i : everyone()) {
      const size_t runs = runs_in_a_turn(i, bench_.settings.warmup);
      take_timed_turn(i, {.runs = runs, .poison = 1, .timer = bench_.timer, .flushed = cold},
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
          continue;
        }
        const LoadedSeries::Turn turn{
            .runs = samples[i], .poison = poison, .timer = bench_.timer, .flushed = cold};
        if (std::optional<Times> times = take_timed_turn(i, turn, "while it was timed"))
          round.turns[i] = std::move(*times);
      }
      bench_.send(Progress{});
      round.disturbances = bench_.timer->disturbances();
      return round;
    });
    // A port that goes wrong only after many runs must not gain by its copies.
    for (const size_t i : gated()) {
      if (earlier_copies_.contains(i))
        take_turn(i, {.runs = samples[i] * bench_.settings.rounds}, "when run again");
    }
    for (const size_t i : everyone()) summarise(rounds, i, bench_.settings, outcomes_[i]);
  }

  /// A port that recognises its inputs and replays its answer is always right, but slow on new inputs.
  void expose_memory() {
    constexpr int kTrials = 5;
    Group suspects = gated();
    std::map<size_t, float> new_us, same_us;
    const auto clear_those_no_slower = [&](const Draw& draw, bool is_new) {
      bench_.send(Progress{});
      workspace_.refill(draw);
      std::erase_if(suspects, [&](size_t i) {
        const std::optional<Times> times = take_turn(
            i, {.runs = 2, .timer = bench_.timer, .flushed = true, .gated = false}, "on new inputs");
        if (!times) return true;
        if (is_new) new_us[i] = times->best()[0];
        same_us[i] = times->best()[is_new ? 1 : 0];
        return !bench_.timer->is_clearly_slower(new_us[i], same_us[i]);
      });
    };
    for (int trial = 0; trial < kTrials && !suspects.empty(); ++trial) {
      const Draw draw{random_(), random_()};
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
  std::map<size_t, LoadedSeries> loaded_;
  /// Has an entry for each series that is timed on copies.
  std::map<size_t, std::deque<std::map<size_t, LoadedSeries>::node_type>> earlier_copies_;
  std::vector<Outcome> outcomes_;
  std::mt19937_64 random_;
  size_t draws_ = 0;
};

}  // namespace

Report measure(const Job& job, Bench& bench) {
  const Point& point = job.graph.point;
  const ProfilerRange pattern_range(job.graph.pattern);
  const ProfilerRange point_range(point.name);
  std::optional<Workspace> workspace;
  try {
    workspace.emplace(bench.device, bench.oracle, plan_reference(job.graph, bench.device.info().target()),
                      bench.guarded, job.examples);
  } catch (const OutOfMemory& error) {
    if (point.is_check) fail_at(point.where, "the check '{}' is too large: {}", point.name, error.what());
    const Verdict verdict{Status::unsupported,
                          fmt::format("the point and its reference do not fit; {}", error.what())};
    return {std::vector(job.series.size(), Outcome{verdict})};
  }
  return Contest(job, bench, *workspace).run();
}

}  // namespace isokern
