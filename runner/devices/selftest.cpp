#include "runner/devices/selftest.hpp"

#include <cmath>

#include "corpus/support/estimators.hpp"
#include "oracles/kernels/launch.hpp"
#include "runner/devices/kind.hpp"

namespace isokern {
namespace {

struct Subject {
  double TimerReadings::* reading;
  Sequence sequence;
  const Sequence* flush;
};

SelftestCheck between(std::string name, double value, std::string unit, double least, double most) {
  const std::string limit =
      std::isinf(most) ? fmt::format("at least {:.4g}", least) : fmt::format("{:.4g} to {:.4g}", least, most);
  return {std::move(name), value, std::move(unit), limit, value >= least && value <= most};
}

}  // namespace

TimerReadings take_readings(Device& device, const Instruments& instruments, Timer& timer) {
  constexpr int kRounds = 15;
  const bool host = &kind_of(device.info()) == &host_kind();
  const int64_t l2_bytes = host ? 1 << 20 : device.info().l2_bytes;
  TimerReadings readings{.copy_bytes = (host ? 2 : 16) * l2_bytes};
  const Memory large = instruments.zeros(readings.copy_bytes);
  const Memory small = instruments.zeros(l2_bytes / 4);
  const Sequence none;
  const Sequence larger_flush =
      host ? none : instruments.streaming("isokern_flush", address_of(large), 8 * l2_bytes);
  const auto reading = [&](int64_t bytes, int64_t clinging) {
    Sequence sequence = instruments.streaming("isokern_read", address_of(small), bytes);
    sequence[0].launch.arguments.push_back(make_argument(ArgumentKind::integer, clinging));
    return sequence;
  };
  const Sequence read = reading(l2_bytes / 4, 0);
  Sequence with_memset =
      bind_plan({.buffers = {Buffer{}}, .launches = {zero_launch(0, readings.copy_bytes / 2)}}, {},
                {address_of(large)});
  with_memset.push_back(instruments.single("isokern_spin", {10'000}).front());

  const Sequence* flush = &timer.flush();
  const std::vector<Subject> subjects{
      {&TimerReadings::empty, instruments.single("isokern_empty"), flush},
      {&TimerReadings::spin_10, instruments.single("isokern_spin", {10'000}), flush},
      {&TimerReadings::spin_100, instruments.single("isokern_spin", {100'000}), flush},
      {&TimerReadings::copy, instruments.streaming("isokern_copy", address_of(large), readings.copy_bytes),
       flush},
      {&TimerReadings::with_memset, with_memset, flush},
      {&TimerReadings::read_warm, read, &none},
      {&TimerReadings::read_cold, read, flush},
      {&TimerReadings::read_again, read, flush},
      {&TimerReadings::read_larger_flush, read, &larger_flush},
      {&TimerReadings::read_little, reading(l2_bytes / 64, 0), flush},
      {&TimerReadings::read_clinging, reading(l2_bytes / 64, 1), flush}};
  std::vector<Executable> executables;
  for (const Subject& subject : subjects) executables.push_back(device.instantiate(subject.sequence));
  std::vector<std::vector<double>> rounds(subjects.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < subjects.size(); ++i) {
      rounds[i].push_back(midmean(
          timer.time({executables[i], {subjects[i].flush}, std::vector<const Sequence*>(40)}).best()));
    }
  }
  for (size_t i = 0; i < subjects.size(); ++i) readings.*subjects[i].reading = median(rounds[i]);
  return readings;
}

std::vector<SelftestCheck> judge_readings(const TimerReadings& readings, const DeviceInfo& device,
                                          const TimerSettings& settings) {
  constexpr double kAny = std::numeric_limits<double>::infinity();
  const bool host = &kind_of(device) == &host_kind();
  // Events, and the host's clock, also see the launch itself.
  const bool sees_launch = host || settings.timer == "events";
  const double launch_us = host ? 20 : sees_launch ? 8 : 0.7;
  // Every kernel reads long by what an empty one reads. That is the card's cost, and not the timer's error.
  const double error_us = sees_launch ? launch_us : 0.1;
  const auto spin_error = [&](int spin_us, double reading) {
    return between(fmt::format("error on a {} µs spin", spin_us), reading - spin_us - readings.empty, "µs",
                   sees_launch ? -0.7 - readings.empty : -error_us, error_us);
  };
  const double peak = device.record.peak_gb_per_s;
  const double gb_per_s = 1e-3 * static_cast<double>(readings.copy_bytes) / readings.copy;
  const auto percent_off = [&](double us) { return 100 * (us / readings.read_cold - 1); };
  const double noise = host ? 50 : 2;

  std::vector<SelftestCheck> checks{
      between("floor: an empty kernel", readings.empty, "µs", 0, 2 * launch_us),
      spin_error(10, readings.spin_10),
      spin_error(100, readings.spin_100),
      between("copy bandwidth", gb_per_s, "GB/s", peak / 2, host ? kAny : peak),
      between("a memset adds", readings.with_memset - readings.spin_10, "µs", host ? 1 : readings.copy / 4,
              kAny),
      between("noise: a kernel against itself", percent_off(readings.read_again), "%", -noise, noise)};
  if (host) return checks;
  checks.push_back(between("flush: a cold read is slower by",
                           100 * (readings.read_cold / readings.read_warm - 1), "%", 15, kAny));
  checks.push_back(
      between("flush: four times as large changes", percent_off(readings.read_larger_flush), "%", -3, 3));
  checks.push_back(between("flush: asking L2 to keep lines changes",
                           100 * (readings.read_clinging / readings.read_little - 1), "%", -5, kAny));
  return checks;
}

}  // namespace isokern
