#include "runner/timing/rounds.hpp"

#include "runner/system/process.hpp"
#include "runner/timing/estimators.hpp"
#include "runner/timing/intervals.hpp"

namespace isokern {
namespace {

std::vector<double> round_medians(const std::vector<Round>& rounds, size_t contestant) {
  std::vector<double> medians;
  for (const Round& round : rounds) medians.push_back(median(round.turns.at(contestant).best()));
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

void summarise(const std::vector<Round>& rounds, size_t contestant, const TimerSettings& settings,
               Result& result) {
  Times all;
  for (const Round& round : rounds) {
    const Times& turn = round.turns.at(contestant);
    all.append(turn);
    if (!turn.samples.kernel_us.empty()) result.round_kernel_us.push_back(median(turn.samples.kernel_us));
    result.round_span_us.push_back(median(turn.samples.span_us));
    if (round.control_us) result.round_control_us.push_back(*round.control_us);
    for (const Flag& flag : round.disturbances) {
      if (!find_named(result.flags, flag.name)) result.flags.push_back(flag);
    }
  }
  result.kernel_us = estimate(all.samples.kernel_us, result.round_kernel_us, settings);
  result.span_us = estimate(all.samples.span_us, result.round_span_us, settings);
  for (size_t i = 0; i < all.launch_us.size(); ++i) result.launches.at(i).time_us = median(all.launch_us[i]);
  result.samples = std::move(all.samples);

  if (settings.precision == 0) return;
  const double reached = relative_half_width(round_medians(rounds, contestant));
  if (!(reached <= settings.precision)) {
    result.flags.push_back(
        {"precision_missed", fmt::format("within {:.2g}% after {}, not {:.2g}%", 100 * reached,
                                         counted(rounds.size(), "round"), 100 * settings.precision)});
  }
}

std::optional<Flag> below_floor(const Result& result, const DeviceInfo& device) {
  const std::optional<double> time_us = result.kernel_us ? result.kernel_us : result.span_us;
  if (!time_us || device.record.peak_gb_per_s == 0) return std::nullopt;
  // Writes may still be in L2 when a kernel ends. Reads can come from it only when it is warm.
  const bool warm = result.conditions.cache_state == "warm";
  const int64_t cacheable = result.work.bytes_written + (warm ? result.work.bytes_read : 0);
  const int64_t bytes =
      result.work.bytes_read + result.work.bytes_written - std::min(cacheable, device.l2_bytes);
  const double floor_us = 1e-3 * static_cast<double>(bytes) / device.record.peak_gb_per_s;
  if (*time_us >= floor_us) return std::nullopt;
  return Flag{
      "below_floor",
      fmt::format("the memory bus needs {:.2f} µs for {} bytes; if the pattern moves fewer, it should "
                  "state bytes_read or bytes_written",
                  floor_us, bytes)};
}

}  // namespace isokern
