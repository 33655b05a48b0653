#pragma once

#include "runner/sweep/task.hpp"

namespace isokern {

/// Fills torch.compile's own cache from many processes, before anything is timed. They take the GPU's lock
/// only to run the candidates of `compile_tuned`.
void precompile_torch(const std::vector<Task>& tasks, Builder& builder, const fs::path& cache,
                      const DeviceInfo& device, bool timed);

}  // namespace isokern
