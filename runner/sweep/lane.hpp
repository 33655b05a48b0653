#pragma once

#include "runner/workers/worker.hpp"

namespace isokern {

/// One device of a session, which takes one point at a time.
struct Lane {
  DeviceInfo device;
  Worker worker;
  std::vector<WorkerSettings> sanitizers;  ///< none without --sanitize
};

/// A check is run even with no series, since it also shows whether the pattern is sound.
enum class Purpose { check, gate, time };

/// Runs builds as one job. What did not build, or is withdrawn, has its build's verdict as its outcome.
Report run_job(const Graph& graph, const std::vector<Built>& builds, Purpose purpose, uint64_t seed,
               Worker& worker, const Examples& examples = {});

}  // namespace isokern
