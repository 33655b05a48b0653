#pragma once

#include <vector>

#include "runner/devices/cuda/driver.hpp"
#include "runner/store/records.hpp"

namespace isokern {

/// The kernels, memsets and copies of a graph that isokern did not build. Throws an Error if it has a node
/// whose work the timer cannot see.
std::vector<LaunchRecord> record_nodes(CUgraph graph, CUdevice device);

double occupancy(CUfunction function, int64_t threads, int64_t dynamic_shared_bytes, CUdevice device);

}  // namespace isokern
