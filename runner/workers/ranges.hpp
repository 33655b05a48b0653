#pragma once

#include <string>

namespace isokern {

/// An NVTX range, by which a profiler finds a pattern, a point or a port.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& name);
  ~ProfilerRange();
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace isokern
