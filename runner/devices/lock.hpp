#pragma once

#include <functional>

#include "runner/system/process.hpp"

namespace isokern {

/// The sole use of a GPU among all isokern processes on this machine, of any user. The kernel gives it up
/// when its holder dies.
class TimingLock {
 public:
  /// Calls `on_wait` first if another process holds it. Those that are `shared` keep out only those that are
  /// not.
  TimingLock(const std::string& device_uuid, bool shared, const std::function<void()>& on_wait);

 private:
  Descriptor file_;
};

/// Makes the file on which that lock is a flock(), for a process that takes it by itself.
std::string timing_lock_file(const std::string& device_uuid);

}  // namespace isokern
