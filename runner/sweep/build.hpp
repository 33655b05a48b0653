#pragma once

#include "runner/compilers/toolchain.hpp"
#include "runner/sweep/series.hpp"
#include "runner/workers/messages.hpp"

namespace isokern {

/// A series at one point, planned, compiled and linked.
struct Built {
  /// Says what it is and how it was built. Its status is `ok` if there is a contestant to run.
  Result result;
  Contender contestant;
  std::vector<Tunable> tunables;
};

/// With `sanitized`, a port for the host is built with AddressSanitizer.
Built build_series(const Series& series, const Pattern& pattern, const Point& point, const Target& target,
                   Toolchain& toolchain, bool sanitized = false);

/// The series' plan, without compiling it.
PlannedPort plan_series(const Series& series, const Pattern& pattern, const Point& point,
                        const Reference& reference);

/// What `Built::result.build.source_hash` will be.
std::string source_hash_of(const Series& series, Toolchain& toolchain);

}  // namespace isokern
