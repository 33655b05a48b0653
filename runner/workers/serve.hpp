#pragma once

#include "runner/workers/hosted.hpp"

namespace isokern {

/// The body of a worker process: answers its parent's requests until there are no more. `capture` is null
/// unless Python hosts the worker.
void serve_worker(Capture capture);

}  // namespace isokern
