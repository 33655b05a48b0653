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

  Index offset;  ///< in the tensor
  int column;    ///< where it begins in its plane, or before it

  /// A channel has B * PER_PLANE packs.
  __device__ PlanePack(int channel, unsigned number) : column(number % PER_PLANE * WIDTH) {
    const unsigned image = number / PER_PLANE;
    if constexpr (RAGGED) {
      const Index plane = (image * 1ull * C + channel) * PLANE;
      column -= unsigned(plane) % WIDTH;
      offset = plane + column;
    } else if constexpr (sizeof(Index) == 4) {
      offset = (number + image * ((C - 1) * PER_PLANE) + channel * PER_PLANE) * WIDTH;
    } else {
      offset = (Index(image) * C * PER_PLANE + channel * PER_PLANE + number % PER_PLANE) * WIDTH;
    }
  }

  /// A plane that begins early in a pack may need one pack less.
  __device__ bool exists() const { return !RAGGED || column < PLANE; }
  __device__ bool has(int i) const { return !RAGGED || unsigned(column + i) < PLANE; }
};

}  // namespace isokern
