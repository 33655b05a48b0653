// One channel of a batch of row-major images, as a sequence of aligned packs. Where packs do not divide a
// plane, as at 7 x 7, its first and last reach into other channels.
#pragma once
#include "ragged.cuh"

namespace isokern {

/// A pack of a channel of B x C x PLANE. WIDTH is no more than PLANE, and the last pack of all may be short.
template <int C, int PLANE, int WIDTH, typename Index>
struct PlanePack {
  static constexpr bool RAGGED = PLANE % WIDTH != 0;
  static constexpr int PER_PLANE = packs_over(PLANE, WIDTH);

  Index plane;  ///< the offset of its plane
  int column;   ///< where it begins in that plane, or before it

  /// A channel has B * PER_PLANE packs.
  __device__ PlanePack(int channel, unsigned number)
      : plane(Index((number / PER_PLANE * 1ull * C + channel) * PLANE)),
        column(int(number % PER_PLANE * WIDTH) - (RAGGED ? int(unsigned(plane) % WIDTH) : 0)) {}

  /// A plane that begins early in a pack may need one pack less.
  __device__ bool exists() const { return !RAGGED || column < PLANE; }
  __device__ bool has(int i) const { return !RAGGED || unsigned(column + i) < PLANE; }
  __device__ Index offset() const { return plane + column; }
};

}  // namespace isokern
