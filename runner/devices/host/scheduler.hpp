#pragma once

#include "corpus/plan.hpp"
#include "runner/devices/host/shim/abi.hpp"

namespace isokern {

/// Runs a launch to its end on this thread, block after block. Throws DeviceFault if its threads deadlock.
void run_grid(const isokern_host::Kernel& kernel, const Launch& launch);

}  // namespace isokern
