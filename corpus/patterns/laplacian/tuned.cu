// A thread takes a strip four points wide, and reads each of its rows once. To keep 16-byte accesses at any
// width, the grid is cut into rows of the nearest multiple of four instead of its own: the strips then lean
// a little, and the point below is SKEW places to the side.
//@ STRIP = tune(2 if H * W < 2**22 else 4, 2, 4, 8)
//@ BLOCK = tune(256, 128)
//@ PITCH = max(4, (W + 1) // 4 * 4)
//@ require(H * W < 2**30)
//@ constants(H, W, STRIP, BLOCK, PITCH)
//@ launch(laplacian, grid=cdiv(cdiv(H * W, STRIP * PITCH) * PITCH // 4, BLOCK), block=BLOCK, args=[u, y])
#include <isokern/pack.cuh>
#include <isokern/row.cuh>

using namespace isokern;

constexpr int POINTS = H * W, SKEW = W - PITCH;
constexpr int HALO = SKEW > 1 ? SKEW : SKEW < -1 ? -SKEW : 1;

/// Only a strip near the grid's first or last point needs GUARDED accesses.
template <bool GUARDED>
__device__ inline void sweep_strip(const float* u, float* y, int first) {
  const auto point = [&](int at) { return !GUARDED || unsigned(at) < POINTS ? __ldg(u + at) : 0.0f; };
  float rows[STRIP + 2][HALO + 4 + HALO];
#pragma unroll
  for (int row = 0; row < STRIP + 2; ++row) {
    const int at = first + (row - 1) * PITCH;
    Pack<float, 4> pack;
    if (!GUARDED) pack = load_reused<4>(u + at);
#pragma unroll
    for (int i = -HALO; i < 4 + HALO; ++i)
      rows[row][HALO + i] = !GUARDED && i >= 0 && i < 4 ? pack[i] : point(at + i);
  }
  issue_loads();
#pragma unroll
  for (int row = 1; row <= STRIP; ++row) {
    const int at = first + (row - 1) * PITCH;
    const auto value = [&](int i) {
      const int column = SKEW == 0 ? unsigned(first) % W + i : unsigned(at + i) % W, own = HALO + i;
      const float left = column > 0 ? rows[row][own - 1] : 0, right = column < W - 1 ? rows[row][own + 1] : 0;
      return rows[row - 1][own - SKEW] + rows[row + 1][own + SKEW] + left + right - 4 * rows[row][own];
    };
    if (!GUARDED) store_pack<4>(y + at, value);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (GUARDED && at + i < POINTS) y[at + i] = value(i);
    }
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) laplacian(const float* u, float* y) {
  const unsigned thread = blockIdx.x * BLOCK + threadIdx.x;
  const int first = thread / (PITCH / 4) * (STRIP * PITCH) + thread % (PITCH / 4) * 4;
  // A warp that went both ways would wait for memory twice.
  if (__all_sync(~0u, first >= PITCH + HALO && first + STRIP * PITCH + 4 + HALO <= POINTS)) {
    sweep_strip<false>(u, y, first);
  } else {
    sweep_strip<true>(u, y, first);
  }
}
