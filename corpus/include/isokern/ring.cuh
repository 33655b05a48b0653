// A ring of stages in shared memory, which one side fills and the other empties. Both sides number their
// steps from 0, and step n uses stage n % STAGES.
#pragma once
#include "shared.cuh"
#include "tma.cuh"

namespace isokern {

/// The launch's shared memory as a T, aligned as swizzled tiles must be. Ask for 1024 bytes more than T
/// takes.
template <typename T>
__device__ inline T& aligned_shared() {
  // The shuffle keeps ptxas from working the address out anew, from a slow special register, in every step.
  const unsigned start = __shfl_sync(~0u, (shared_address(dynamic_shared<char>()) + 1023) & ~1023, 0);
  return *static_cast<T*>(__cvta_shared_to_generic(start));
}

/// READERS warps read each stage, once it has had WRITERS arrivals and their bytes. The BLOCKS of a cluster
/// write to each other's stages, so a stage is free only when all their warps are done with it. It takes 1024
/// bytes more than its stages.
template <typename Stage, int STAGES, int READERS, int BLOCKS = 1, int WRITERS = 1>
class alignas(1024) Ring {
 public:
  /// The whole block calls it, and then needs a barrier that spans all BLOCKS.
  __device__ void init() {
    // A warp sets up barriers one after another, whichever lanes ask, so each warp takes a few.
    const int warp = uniform_warp();
    if (!elected()) return;
#pragma unroll 1
    for (int i = warp; i < STAGES; i += blockDim.x / 32)
      full_[i].init(WRITERS), free_[i].init(BLOCKS * READERS);
    publish_barriers();
  }

  /// A writer waits for a stage to be free. It must then arrive at landed(n).
  __device__ Stage& await_free(unsigned n) {
    free_[n % STAGES].wait(n / STAGES - 1);
    return stages_[n % STAGES];
  }

  /// One thread does both. It must then have `bytes` of the stage loaded, counted at landed(n).
  __device__ Stage& claim(unsigned n, int bytes = sizeof(Stage)) {
    Stage& stage = await_free(n);
    landed(n).arrive_expecting(bytes);
    return stage;
  }

  __device__ Mbarrier& landed(unsigned n) { return full_[n % STAGES]; }

  __device__ const Stage& await(unsigned n) {
    landed(n).wait(n / STAGES);
    return stages_[n % STAGES];
  }

  /// A whole warp is done with step n. If its lanes read the stage themselves, __syncwarp() comes first.
  __device__ void release(unsigned n) {
    const int lane = threadIdx.x % 32;
    if (BLOCKS == 1 && lane == 0) free_[n % STAGES].arrive();
    if (BLOCKS > 1 && lane < BLOCKS) free_[n % STAGES].arrive_in_block(lane);
  }

  /// After `steps` in all, keeps the block alive for as long as others may arrive at its barriers.
  __device__ void drain(unsigned steps) {
#pragma unroll 1
    for (unsigned n = steps; n < steps + STAGES; ++n) await_free(n);
  }

 private:
  Stage stages_[STAGES];
  Mbarrier full_[STAGES], free_[STAGES];
};

}  // namespace isokern
