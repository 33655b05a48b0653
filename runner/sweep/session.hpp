#pragma once

#include <deque>

#include "runner/sweep/checks.hpp"
#include "runner/sweep/devices.hpp"
#include "runner/system/thread_pool.hpp"

namespace isokern {

struct SessionSettings {
  std::vector<ChosenDevice> devices;
  ToolchainSettings toolchain;
  std::optional<TimerSettings> timing;  ///< nothing to gate only
  double timeout_seconds = 60;
  bool sanitize = false;
  uint64_t seed = 0;
};

/// The series of one point, which are measured together on one device.
struct Task {
  std::shared_ptr<Checks> checks;
  const Point* point = nullptr;
  std::vector<Series> series;
};

/// Hears of each task as it ends, one call at a time.
struct Listener {
  /// With a Result for each of the task's series, in their order.
  std::function<void(const Task&, std::vector<Result>)> on_results;
  std::function<void(const Task&, const std::string& why)> on_broken;
};

/// The compilers and workers of one command.
class Session {
 public:
  explicit Session(SessionSettings settings);

  const SessionSettings& settings() const { return settings_; }
  const DeviceInfo& device() const { return settings_.devices.front().info; }
  Toolchain& toolchain() { return toolchain_; }
  /// Of every time that this session takes, but for the device's UUID.
  Conditions conditions() const;

  /// Empty if this device runs the point.
  std::string why_not_here(const Point& point) const;

  /// Starts the workers that these tasks need. Throws if a device or the timer cannot be had.
  void start(const std::vector<Task>& tasks);

  /// Compiles ahead on every core while each device works through the tasks.
  void run(std::vector<Task> tasks, const Listener& listener);

  TimerReadings selftest();

  /// Lets the workers exit by themselves.
  void finish();

 private:
  FutureBuild build(const Series& series, const Task& task, const Point& point, bool sanitized = false);
  std::vector<FutureBuild> prepare(const Task& task);
  std::vector<Result> measure(const Task& task, const std::vector<FutureBuild>& builds, size_t lane);
  std::vector<Verdict> sanitize(const Task& task, const std::vector<Series>& series, size_t lane);
  void precompile_hosted(const std::vector<Task>& tasks);

  SessionSettings settings_;
  Toolchain toolchain_;
  std::vector<WorkerSettings> native_;
  std::deque<Worker> workers_;
  ThreadPool pool_;  // Last, so that its tasks end before what they use.
};

/// isokern's own kernels for a target, compiled in parallel. Throws if they cannot be had.
Setup compile_oracles(const Target& target, Toolchain& toolchain);

}  // namespace isokern
