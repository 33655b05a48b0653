// A warp's way out for its 16 rows of a bf16 tile. Stored from the registers, a row's sums leave 16 bytes at
// a time. Gathered into boxes in shared memory, they leave as whole cache lines, and the warp need not wait
// for them.
#pragma once
#include "mma.cuh"
#include "tile_order.cuh"
#include "tma.cuh"

namespace isokern {

/// The map's boxes are 16 x BOX, swizzled over their whole row, with BOX 32 or 64. `sent` counts the warp's
/// boxes from 0. The warp must call wait_for_stores() before it ends.
template <int BOX, int BYTES = 4096>
class alignas(1024) Outbox {
 public:
  /// Takes the 16 x 16 that begin `16 * piece` columns from the corner. Pieces come in order.
  template <typename Map>
  __device__ void put(const unsigned (&matrices)[4], int piece, const Map& map, Corner corner,
                      unsigned& sent) {
    const int lane = threadIdx.x % 32, column = piece * 16 % BOX;
    char* box = boxes_[sent % BOXES];
    if (column == 0) {
      wait_for_stores<BOXES - 1>();
      __syncwarp();
    }
    store_matrices(box + swizzled<2 * BOX>(2 * (lane % 16 * BOX + column + lane / 16 * 8)), matrices);
    if (column + 16 == BOX) {
      fence_for_engines();
      __syncwarp();
      if (elected()) map.store(box, corner.row, corner.column + piece * 16 - column);
      ++sent;
    }
  }

  /// Rounds and takes all of a WarpgroupTile's sums.
  template <int COUNT, typename Map>
  __device__ ISOKERN_INLINE void put_all(const float (&sums)[COUNT], const Map& map, Corner corner,
                                         unsigned& sent) {
#pragma unroll
    for (int piece = 0; piece < COUNT / 8; ++piece) {
      unsigned matrices[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        matrices[i] = round_pair(sums[8 * piece + 2 * i], sums[8 * piece + 2 * i + 1]);
      put(matrices, piece, map, corner, sent);
    }
  }

 private:
  static constexpr int BOX_BYTES = 16 * BOX * 2, BOXES = BYTES / BOX_BYTES;
  char boxes_[BOXES][BOX_BYTES];
};

}  // namespace isokern
