#include <unistd.h>

#include <future>

#include "corpus/support/estimators.hpp"
#include "corpus/support/files.hpp"
#include "corpus/support/intervals.hpp"
#include "runner/devices/cuda/activity.hpp"
#include "runner/devices/lock.hpp"
#include "runner/devices/selftest.hpp"
#include "runner/sweep/results.hpp"
#include "runner/workers/rounds.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

const DeviceInfo kGpu{{.arch = "sm_90", .sms = 132, .peak_gb_per_s = 4000}, 50'000'000};
const std::vector<LaunchRecord> kLaunches{{.kind = "memset", .kernel = "memset"}, {.kernel = "k"}};

Round round_of(std::vector<float> samples, double control_us = 10) {
  return {{{0, {{samples, samples}}}}, control_us};
}

/// Plays the rounds in order, and the last one for ever.
Measurement played(const std::vector<Round>& script, const TimerSettings& settings, size_t& calls) {
  DriftWatch drift;
  Outcome outcome;
  summarise(run_rounds(settings, drift, [&] { return script[std::min(calls++, script.size() - 1)]; }), 0,
            settings, outcome);
  return outcome.timing;
}

}  // namespace

TEST_CASE("a sample runs from its first start to its last end, memsets included") {
  const Times times = read_activities(
      {{8, 9000, 9500, ""}, {7, 3000, 5000, "k"}, {7, 1000, 2000, ""}, {8, 9100, 9300, "k"}}, kLaunches, 2);
  CHECK(times.samples.kernel_us == std::vector<float>{4, 0.5});
  CHECK(times.launch_us == std::vector<std::vector<float>>{{1, 0.5}, {2, 0.2F}});
}

TEST_CASE("a missing record is an error and not a shorter time") {
  CHECK_THROWS_WITH(read_activities({{7, 3000, 5000, "k"}}, kLaunches, 1),
                    mentions("1 of a sample's 2 launches"));
  CHECK_THROWS_WITH(read_activities({{7, 1, 2, ""}, {7, 3, 5, "k"}}, kLaunches, 2),
                    mentions("1 of 2 samples"));
  CHECK_THROWS_WITH(read_activities({{7, 1, 2, ""}, {7, 0, 0, "k"}}, kLaunches, 1),
                    mentions("without its times"));
}

TEST_CASE("the time is the samples' midmean, the median of the rounds' medians, or the least sample") {
  const std::vector<Round> script{round_of({1, 2, 9}), round_of({8, 8, 8}), round_of({3, 3, 9})};
  size_t calls = 0;
  const Measurement result = played(script, {.estimator = "median", .rounds = 3}, calls);
  CHECK((result.kernel_us == 3 && result.round_kernel_us == std::vector<double>{2, 8, 3} &&
         result.samples.kernel_us.size() == 9));
  calls = 0;
  CHECK(played(script, {.estimator = "min", .rounds = 3}, calls).kernel_us == 1);
  calls = 0;
  CHECK(played(script, {.rounds = 3}, calls).kernel_us == Approx((1.75 * 3 + 2.75 * 8) / 4.5));
}

TEST_CASE("a round in which the control drifts is run again") {
  size_t calls = 0;
  const Measurement result =
      played({round_of({5}), round_of({5}), round_of({99}, 12), round_of({5})}, {.rounds = 3}, calls);
  CHECK((calls == 4 && result.round_kernel_us == std::vector<double>{5, 5, 5} && result.flags.empty()));
}

TEST_CASE("a disturbance that lasts is flagged after two retries of each round") {
  Round throttled = round_of({5});
  throttled.disturbances = {{"throttled", "hot"}};
  size_t calls = 0;
  const Measurement result = played({throttled}, {.rounds = 2}, calls);
  CHECK((calls == 6 && result.kernel_us == 5 && names_of(result.flags) == Names{"throttled"}));
}

TEST_CASE("a precision adds rounds until it is reached or the time is up") {
  CHECK(relative_half_width({9, 10, 11}) == Approx(4.30265 / std::sqrt(3) / 10));
  const std::vector<Round> script{round_of({9}), round_of({11}), round_of({10})};
  size_t calls = 0;
  // With n rounds the half-width is t * sqrt(2 / (n (n - 1))) / 10: 5.4% at 7, and 4.5% at 8.
  CHECK(played(script, {.rounds = 2, .precision = 0.05}, calls).flags.empty());
  CHECK(calls == 8);
  calls = 0;
  CHECK(names_of(played(script, {.rounds = 2, .precision = 0.05, .time_limit_seconds = 0}, calls).flags) ==
        Names{"precision_missed"});
}

TEST_CASE("a time below what the memory bus allows is flagged") {
  const auto flagged = [](double us, const char* cache_state) {
    return below_floor({.kernel_us = us,
                        .conditions = {.cache_state = cache_state},
                        .work = {40'000'000, 30'000'000}},
                       kGpu)
        .has_value();
  };
  CHECK((flagged(9.9, "cold") && !flagged(10.1, "cold")));
  CHECK((flagged(4.9, "warm") && !flagged(5.1, "warm")));
}

TEST_CASE("the midmean falls between a clock's steps, and ignores a quarter of outliers on each side") {
  const auto of = [](size_t short_ones, size_t long_ones, size_t outliers) {
    std::vector<double> samples(short_ones, 1216);
    samples.insert(samples.end(), long_ones, 1248);
    samples.insert(samples.end(), outliers, 1e9);
    return midmean(samples);
  };
  CHECK(of(102, 98, 0) == Approx(1216 + 32 * 0.48));
  CHECK(of(98, 102, 0) == Approx(1216 + 32 * 0.52));
  CHECK(of(150, 0, 50) == 1216);
  CHECK(midmean({7}) == 7);
  CHECK(midmean({1, 3}) == 2);
  CHECK(midmean({9, 1, 2, 3, 6}) == Approx((0.75 * 2 + 3 + 0.75 * 6) / 2.5));
}

TEST_CASE("selftest fails for each reading that is off") {
  const TimerReadings good{0.58, 10.56, 100.58, 800'000'000, 230, 3, 6, 6.03, 6.05, 2, 2, 130};
  const auto failures = [](const TimerReadings& readings) {
    return std::ranges::count(judge_readings(readings, kGpu, {}), false, &SelftestCheck::passed);
  };
  CHECK(failures(good) == 0);
  const auto with_launch_cost = [&](double us) {
    TimerReadings readings = good;
    std::tie(readings.empty, readings.spin_10, readings.spin_100) = std::tuple(us, 10.01 + us, 100 + us);
    return readings;
  };
  CHECK(failures(with_launch_cost(0.9)) == 0);  // As on an H100.
  CHECK(failures(with_launch_cost(2.3)) == 1);
  const auto [reading, value] =
      GENERATE(table<double TimerReadings::*, double>({{&TimerReadings::spin_10, 10.45},
                                                       {&TimerReadings::spin_10, 10.7},
                                                       {&TimerReadings::spin_100, 99},
                                                       {&TimerReadings::copy, 150},
                                                       {&TimerReadings::read_warm, 5.9},
                                                       {&TimerReadings::read_again, 6.3},
                                                       {&TimerReadings::read_larger_flush, 7},
                                                       {&TimerReadings::read_clinging, 1.8},
                                                       {&TimerReadings::with_memset, 11}}));
  TimerReadings spoiled = good;
  spoiled.*reading = value;
  CHECK(failures(spoiled) == 1);
}

TEST_CASE("a second holder of a device waits for the first") {
  const std::string uuid = fmt::format("test-{}", getpid());
  std::optional<TimingLock> first(std::in_place, uuid, true, [] { FAIL("nobody held it"); });
  {
    const TimingLock beside(uuid, true, [] { FAIL("two that share it need not wait"); });
  }
  std::promise<void> waiting;
  std::atomic<bool> released = false;
  auto second = std::async(std::launch::async, [&] {
    const TimingLock lock(uuid, false, [&] { waiting.set_value(); });
    return released.load();
  });
  waiting.get_future().wait();
  released = true;
  first.reset();
  CHECK(second.get());
  fs::remove("/tmp/isokern-" + uuid + ".lock");
}
