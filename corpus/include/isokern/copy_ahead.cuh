// The main loop of a block whose own threads copy its tiles to shared memory, some steps before their use.
#pragma once
#include "async_copy.cuh"
#include "inline.cuh"

namespace isokern {

/// `fetch(step)` starts and commits the copies into stage `step % STAGES`, also for steps past the last.
/// `visit(step)` is called once the whole block's copies for that step have landed.
template <int STAGES, typename Fetch, typename Visit>
__device__ ISOKERN_INLINE inline void copy_ahead(int steps, Fetch fetch, Visit visit) {
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    fetch(step + STAGES - 1);
    visit(step);
  }
  wait_for_copies();
}

}  // namespace isokern
