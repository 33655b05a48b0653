#pragma once

#include "runner/workers/workspace.hpp"

// The `cublas` series: a pattern that is one matrix product, handed to the library.
namespace isokern {

/// Why cuBLAS cannot compute this reference here, or nothing.
std::string unfit_for_cublas(const Reference& reference);

/// The release of cuBLAS that this process uses.
std::string cublas_version();

/// The library's launches for the workspace's product, in the declared precision.
Graph capture_cublas(const Workspace& workspace, std::vector<Memory>& owners);

}  // namespace isokern
