#pragma once

#include "runner/devices/instruments.hpp"
#include "runner/devices/timer_settings.hpp"

namespace isokern {

/// Samples of one series that are taken back to back.
struct Batch {
  const Executable& executable;
  std::vector<const Sequence*> before;  ///< untimed, ahead of each sample
  std::vector<const Sequence*> after;   ///< untimed; one for each sample, null for nothing
};

struct Times {
  Samples samples;
  /// For each of the launches its own samples, where the timer can see them.
  std::vector<std::vector<float>> launch_us;

  void append(const Times& more);
  /// The second sample, the fourth, and so on.
  Times every_second() const;
  /// `kernel_us` where there is one.
  const std::vector<float>& best() const {
    return samples.kernel_us.empty() ? samples.span_us : samples.kernel_us;
  }
};

/// The timer has lost sight of a launch. The batch may be timed again.
class MissingRecord : public DeviceFault {
 public:
  using DeviceFault::DeviceFault;
};

class Timer {
 public:
  /// The most samples in a batch.
  static constexpr int kLongestBatch = 64;

  virtual ~Timer() = default;

  virtual Times time(const Batch& batch) = 0;

  /// Evicts everything from L2. On the host it is empty.
  virtual const Sequence& flush() const = 0;

  /// Times the control kernel, where there is one.
  virtual std::optional<double> time_control() = 0;

  /// What, besides the control, shows that the device is not in a state to be measured.
  virtual std::vector<Flag> disturbances() = 0;

  /// Whether two single samples differ by more than noise could make them.
  virtual bool is_clearly_slower(double us, double than_us) const = 0;
  /// Whether so short a time depends on where in memory the code lies.
  virtual bool feels_placement(double /*us*/) const { return false; }
};

}  // namespace isokern
