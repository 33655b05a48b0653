#pragma once

#include <deque>

#include "runner/sweep/task.hpp"

namespace isokern {

struct SessionSettings {
  std::vector<DeviceInfo> devices;
  ToolchainSettings toolchain;
  std::optional<TimerSettings> timing;  ///< nothing to gate only
  double timeout_seconds = 60;
  bool sanitize = false;
  uint64_t seed = 0;
  /// For Python's API: the workers run in Python whatever the first tasks are, and the host takes real sizes.
  bool serves_python = false;
};

/// The compilers and workers of one command.
class Session {
 public:
  explicit Session(SessionSettings settings);

  const SessionSettings& settings() const { return settings_; }
  const DeviceInfo& device() const { return settings_.devices.front(); }
  Toolchain& toolchain() { return toolchain_; }
  Builder& builder() { return builder_; }
  /// Of every time that this session takes, but for the device's UUID.
  Conditions conditions() const;

  /// For more tasks on the same workers, after files may have been edited.
  void renew(uint64_t seed);

  /// Empty if this device runs the point.
  std::string why_not_here(const Point& point) const;

  /// Starts the workers that these tasks need. Throws if a device or the timer cannot be had.
  void start(const std::vector<Task>& tasks);

  /// Starts compiling all that a task needs. Gives the builds at its own point.
  std::vector<FutureBuild> prepare(const Task& task);

  /// A Result for each of the task's series, in their order. Each device may be given one task at a time.
  /// Throws BrokenPattern.
  std::vector<Result> measure(const Task& task, const std::vector<FutureBuild>& prepared, size_t device);

  TimerReadings selftest();

  /// Lets the workers exit by themselves.
  void finish();

 private:
  SessionSettings settings_;
  Toolchain toolchain_;
  std::deque<Lane> lanes_;
  Builder builder_;  // Last, so that its tasks end before what they use.
};

}  // namespace isokern
