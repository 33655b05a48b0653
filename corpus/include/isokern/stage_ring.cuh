// A ring that TMA fills with tiles of two bf16 matrices, and wgmma empties.
#pragma once
#include "inline.cuh"
#include "ring.cuh"
#include "wgmma.cuh"

namespace isokern {

template <int TILE_M, int TILE_N>
struct Factors {
  bf16 a[TILE_M][kDepth], b[TILE_N][kDepth];
};

/// Each warp reads a stage for 16 of the tile's rows.
template <int TILE_M, int TILE_N, int STAGES, int BLOCKS = 1>
class StageRing : public Ring<Factors<TILE_M, TILE_N>, STAGES, TILE_M / 16, BLOCKS> {
 public:
  /// Claims a stage, and starts to load the tiles that begin at these rows of a and b and this depth.
  __device__ void load(unsigned n, const TensorMap& a, int row_a, const TensorMap& b, int row_b, int depth) {
    auto& stage = this->claim(n);
    a.load(stage.a, row_a, depth, this->landed(n));
    b.load(stage.b, row_b, depth, this->landed(n));
  }

  /// A warpgroup waits for step n and starts its product. Only then does it wait for the one before and free
  /// that stage, so the tensor cores always have work queued. `first` begins a new tile.
  __device__ ISOKERN_INLINE void multiply(unsigned n, WarpgroupTile<TILE_N>& tile, int warp, bool first) {
    const auto& stage = this->await(n);
    tile.multiply(stage.a[warp / 4 * 64], stage.b[0], first);
    wait_for_products<1>();
    if (!first) this->release(n - 1);
  }

  /// Ends a tile whose last step was n.
  __device__ void finish(unsigned n, WarpgroupTile<TILE_N>& tile) {
    tile.wait();
    this->release(n);
  }
};

}  // namespace isokern
