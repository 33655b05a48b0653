// Error rates, on simulated sweeps whose truth is known.
#include <cmath>
#include <random>

#include "compare/limits.hpp"
#include "tests/compare/fixtures.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

constexpr int kPatterns = 10;
constexpr int kPointsPerPattern = 3;
constexpr int kTrials = 400;

/// Standard deviations of the logarithm of a time. Each level is shared by everything below it.
struct Noise {
  double clock;    ///< a whole run, and the control kernel follows it
  double run;      ///< a whole run, unseen by the control
  double pattern;  ///< a pattern within a run
  double point;    ///< a point within a run, so in none of its rounds' spread
  double round;    ///< and one round in twenty is spoiled by a further 10%
};

/// Two such sweeps agree within about 1% at 95% of their points.
constexpr Noise kQuietGpu{0.002, 0.001, 0.0015, 0.002, 0.003};
constexpr Noise kBusyGpu{0.015, 0.002, 0.005, 0.005, 0.015};

class Simulation {
 public:
  explicit Simulation(const Noise& noise) : noise_(noise) {}

  std::vector<Result> sweep(const char* name, double factor) {
    const double clock = draw(noise_.clock);
    const double run = clock * draw(noise_.run) * factor;
    std::vector<Result> results;
    for (int pattern = 0; pattern < kPatterns; ++pattern) {
      const double level = run * draw(noise_.pattern);
      for (int point = 0; point < kPointsPerPattern; ++point) {
        Result& result =
            results.emplace_back(timed(std::to_string(pattern), std::to_string(point), "tuned", 0));
        result.run = name;
        result.round_kernel_us = rounds(10 * level * draw(noise_.point));
        result.round_control_us = rounds(5 * clock);
        result.kernel_us = median(result.round_kernel_us);
      }
    }
    return results;
  }

  /// The share of trials in which `--fail-if-slower 1%` fails code that takes `factor` times as long.
  double alarm_rate(double factor) {
    int alarms = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<Result> before = sweep("before", 1);
      const Comparison comparison = compared(std::move(before), sweep("after", factor));
      alarms += breaches(comparison, summarise(comparison), {.geomean = 0.01}).empty() ? 0 : 1;
    }
    return static_cast<double>(alarms) / kTrials;
  }

  double draw(double deviation) { return std::exp(std::normal_distribution(0.0, deviation)(random_)); }

 private:
  std::vector<double> rounds(double us) {
    std::vector<double> times(5);
    for (double& time : times) time = us * draw(noise_.round) * (random_() % 20 == 0 ? 1.1 : 1);
    return times;
  }

  Noise noise_;
  std::mt19937 random_{7};
};

}  // namespace

TEST_CASE("simulated: a limit of 1% seldom fails identical code") {
  CHECK(Simulation(kQuietGpu).alarm_rate(1) <= 0.05);
  CHECK(Simulation(kBusyGpu).alarm_rate(1) <= 0.05);
}

TEST_CASE("simulated: a limit of 1% finds a change of 2% over 30 points") {
  CHECK(Simulation(kQuietGpu).alarm_rate(1.02) >= 0.95);
  // Where whole runs drift by as much as the change, it is still found more often than not.
  CHECK(Simulation(kBusyGpu).alarm_rate(1.02) >= 0.5);
}

TEST_CASE("simulated: the interval covers the true geomean when patterns differ widely in size") {
  Simulation simulation(kQuietGpu);
  const Names patterns = split("a b c d e f g h i j k l", ' ');
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<LogRatio> ratios;
    for (size_t i = 0; i < patterns.size(); ++i) {
      const double pattern_ratio = 1.5 * simulation.draw(0.4);
      for (size_t point = 0; point <= i * i / 4; ++point) {
        ratios.push_back({patterns[i], std::log(pattern_ratio * simulation.draw(0.05)), 0.005});
      }
    }
    const Interval interval = estimate_geomean(ratios).resampled;
    covered += interval.low <= 1.5 && 1.5 <= interval.high ? 1 : 0;
  }
  CHECK(static_cast<double>(covered) / kTrials == Approx(0.95).margin(0.03));
}
