#include "runner/workers/rounds.hpp"

#include "corpus/support/estimators.hpp"
#include "corpus/support/intervals.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

std::vector<double> round_medians(const std::vector<Round>& rounds, size_t series) {
  std::vector<double> medians;
  for (const Round& round : rounds) medians.push_back(median(round.turns.at(series).best()));
  return medians;
}

bool is_precise(const std::vector<Round>& rounds, double precision) {
  return std::ranges::all_of(rounds.back().turns, [&](const auto& turn) {
    return relative_half_width(round_medians(rounds, turn.first)) <= precision;
  });
}

std::optional<double> estimate(const std::vector<float>& samples, const std::vector<double>& medians,
                               const TimerSettings& settings) {
  if (samples.empty()) return std::nullopt;
  if (settings.estimator == "midmean") return midmean(samples);
  return settings.estimator == "min" ? *std::ranges::min_element(samples) : median(medians);
}

}  // namespace

std::optional<Flag> DriftWatch::observe(double control_us) {
  constexpr size_t kRemembered = 255;
  constexpr double kTolerated = 0.05;
  const double usual_us =
      recent_us_.size() < 2 ? control_us : median(std::vector(recent_us_.begin(), recent_us_.end()));
  recent_us_.push_back(control_us);
  if (recent_us_.size() > kRemembered) recent_us_.pop_front();
  if (std::abs(control_us / usual_us - 1) <= kTolerated) return std::nullopt;
  return Flag{"drift", fmt::format("the control kernel took {:.2f} µs, and usually takes {:.2f}", control_us,
                                   usual_us)};
}

std::vector<Round> run_rounds(const TimerSettings& settings, DriftWatch& drift,
                              const std::function<Round()>& run_round) {
  constexpr int kRetries = 2;
  constexpr size_t kMostRounds = 1000;
  std::vector<Round> rounds;
  const auto add_round = [&] {
    Round& round = rounds.emplace_back();
    for (int attempt = 0; attempt == 0 || (attempt <= kRetries && !round.disturbances.empty()); ++attempt) {
      round = run_round();
      if (const std::optional<Flag> flag =
              round.control_us ? drift.observe(*round.control_us) : std::nullopt) {
        round.disturbances.push_back(*flag);
      }
    }
  };
  for (int i = 0; i < settings.rounds; ++i) add_round();
  const double deadline = now_seconds() + settings.time_limit_seconds;
  while (settings.precision > 0 && rounds.size() < kMostRounds && now_seconds() < deadline &&
         !is_precise(rounds, settings.precision)) {
    add_round();
  }
  return rounds;
}

void summarise(const std::vector<Round>& rounds, size_t series, const TimerSettings& settings,
               Outcome& outcome) {
  Measurement& timing = outcome.timing;
  Times all;
  for (const Round& round : rounds) {
    const Times& turn = round.turns.at(series);
    all.append(turn);
    if (!turn.samples.kernel_us.empty()) timing.round_kernel_us.push_back(median(turn.samples.kernel_us));
    timing.round_span_us.push_back(median(turn.samples.span_us));
    if (round.control_us) timing.round_control_us.push_back(*round.control_us);
    for (const Flag& flag : round.disturbances) {
      if (!find_named(timing.flags, flag.name)) timing.flags.push_back(flag);
    }
  }
  timing.kernel_us = estimate(all.samples.kernel_us, timing.round_kernel_us, settings);
  timing.span_us = estimate(all.samples.span_us, timing.round_span_us, settings);
  for (size_t i = 0; i < all.launch_us.size(); ++i) outcome.launches.at(i).time_us = median(all.launch_us[i]);
  timing.samples = std::move(all.samples);

  if (settings.precision == 0) return;
  const double reached = relative_half_width(round_medians(rounds, series));
  if (!(reached <= settings.precision)) {
    timing.flags.push_back(
        {"precision_missed", fmt::format("within {:.2g}% after {}, not {:.2g}%", 100 * reached,
                                         counted(rounds.size(), "round"), 100 * settings.precision)});
  }
}

}  // namespace isokern
