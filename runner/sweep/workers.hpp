#pragma once

#include "runner/compilers/toolchain.hpp"
#include "runner/workers/worker.hpp"

// The kinds of worker process: isokern itself, Python with isokern as a library, and isokern under a
// sanitizer.
namespace isokern {

WorkerSettings native_worker(Setup setup, double timeout_seconds);

WorkerSettings python_worker(WorkerSettings native, const fs::path& cache);

/// AddressSanitizer on the host; compute-sanitizer's memcheck, and then its racecheck, on a GPU.
std::vector<WorkerSettings> sanitized_workers(WorkerSettings native);

}  // namespace isokern
