#include "runner/devices/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

/// In /tmp whatever TMPDIR says, so that everyone means the same file.
std::string lock_path(const std::string& device_uuid) {
  return fmt::format("/tmp/isokern-{}.lock", device_uuid);
}

Descriptor open_lock_file(const std::string& device_uuid) {
  const std::string path = lock_path(device_uuid);
  // Linux refuses O_CREAT on another user's file in /tmp, so creating and opening are separate tries.
  int fd = open(path.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
  if (fd >= 0) fchmod(fd, 0444);
  if (fd < 0) fd = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  return {fd, ("open " + path).c_str()};
}

}  // namespace

std::string timing_lock_file(const std::string& device_uuid) {
  open_lock_file(device_uuid);
  return lock_path(device_uuid);
}

TimingLock::TimingLock(const std::string& device_uuid, bool shared, const std::function<void()>& on_wait)
    : file_(open_lock_file(device_uuid)) {
  const int mode = shared ? LOCK_SH : LOCK_EX;
  if (flock(file_.get(), mode | LOCK_NB) == 0) return;
  on_wait();
  while (flock(file_.get(), mode) != 0) {
    if (errno != EINTR) fail("cannot lock {}: {}", device_uuid, std::strerror(errno));
  }
}

}  // namespace isokern
