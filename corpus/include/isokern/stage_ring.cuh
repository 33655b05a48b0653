// A ring of stages in shared memory, which TMA fills with tiles of two bf16 matrices and wgmma empties. Both
// sides number their steps from 0, and step n uses stage n % STAGES.
#pragma once
#include "inline.cuh"
#include "shared.cuh"
#include "tma.cuh"
#include "wgmma.cuh"

namespace isokern {

/// The launch's shared memory as a T, aligned as swizzled tiles must be. Ask for 1024 bytes more than T
/// takes.
template <typename T>
__device__ inline T& aligned_shared() {
  // The shuffle keeps ptxas from working the address out anew, from a slow special register, in every step.
  const unsigned start = __shfl_sync(~0u, (shared_address(dynamic_shared<char>()) + 1023) & ~1023, 0);
  return *static_cast<T*>(__cvta_shared_to_generic(start));
}

/// Each warp reads a stage for 16 of the tile's rows. The BLOCKS of a cluster write to each other's stages,
/// so a stage is free only when all their warps are done with it. It takes 1024 bytes more than its stages.
template <int TILE_M, int TILE_N, int STAGES, int BLOCKS = 1>
class alignas(1024) StageRing {
 public:
  struct Stage {
    bf16 a[TILE_M][kDepth], b[TILE_N][kDepth];
  };

  /// The whole block calls it, and then needs a barrier that spans all BLOCKS.
  __device__ void init() {
    // A warp sets up barriers one after another, whichever lanes ask, so each warp takes a few.
    const int warp = uniform_warp();
    if (!elected()) return;
#pragma unroll 1
    for (int i = warp; i < STAGES; i += blockDim.x / 32)
      full_[i].init(1), free_[i].init(BLOCKS * TILE_M / 16);
    publish_barriers();
  }

  /// One thread waits for a stage to be free. It must then have `bytes` of it loaded, counted at landed(n).
  __device__ Stage& claim(unsigned n, int bytes = sizeof(Stage)) {
    free_[n % STAGES].wait(n / STAGES - 1);
    landed(n).arrive_expecting(bytes);
    return stages_[n % STAGES];
  }

  __device__ Mbarrier& landed(unsigned n) { return full_[n % STAGES]; }

  /// Claims a stage, and starts to load the tiles that begin at these rows of a and b and this depth.
  __device__ void load(unsigned n, const TensorMap& a, int row_a, const TensorMap& b, int row_b, int depth) {
    Stage& stage = claim(n);
    a.load(stage.a, row_a, depth, landed(n));
    b.load(stage.b, row_b, depth, landed(n));
  }

  /// A warpgroup waits for step n and starts its product. Only then does it wait for the one before and free
  /// that stage, so the tensor cores always have work queued. `first` begins a new tile.
  __device__ ISOKERN_INLINE void multiply(unsigned n, WarpgroupTile<TILE_N>& tile, int warp, bool first) {
    landed(n).wait(n / STAGES);
    tile.multiply(stages_[n % STAGES].a[warp / 4 * 64], stages_[n % STAGES].b[0], first);
    tile.template wait<1>();
    if (!first) release(n - 1);
  }

  /// Ends a tile whose last step was n.
  __device__ void finish(unsigned n, WarpgroupTile<TILE_N>& tile) {
    tile.wait();
    release(n);
  }

  /// After `steps` in all, keeps the block alive for as long as others may arrive at its barriers.
  __device__ void drain(unsigned steps) {
#pragma unroll 1
    for (unsigned n = steps; n < steps + STAGES; ++n) free_[n % STAGES].wait(n / STAGES - 1);
  }

 private:
  __device__ void release(unsigned n) {
    const int lane = threadIdx.x % 32;
    if (BLOCKS == 1 && lane == 0) free_[n % STAGES].arrive();
    if (BLOCKS > 1 && lane < BLOCKS) free_[n % STAGES].arrive_in_block(lane);
  }

  Stage stages_[STAGES];
  Mbarrier full_[STAGES], free_[STAGES];
};

}  // namespace isokern
