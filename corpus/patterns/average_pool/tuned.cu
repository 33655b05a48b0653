// A thread takes a strip of windows, one below another. It sums each row of the strip once, and windows that
// overlap share those sums; the overlap sideways is left to L1.
//@ STRIP = tune(1 if K <= S else 7 if S == 1 else 3, 1, 3, 7, 12)
//@ BLOCK = tune(128, 64)
//@ OH = (H + 2 * P - K) // S + 1
//@ OW = (W + 2 * P - K) // S + 1
//@ STRIPS = cdiv(OH, STRIP)
//@ WIDTH = min(8, C & -C)
//@ constants(N, H, W, C, K, S, P, OH, OW, STRIP, STRIPS, BLOCK, WIDTH)
//@ launch(average_pool, grid=cdiv(N * STRIPS * OW * C // WIDTH, BLOCK), block=BLOCK, args=[x, y])
#include <isokern/window.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int ROWS = (STRIP - 1) * S + K;

extern "C" __global__ void __launch_bounds__(BLOCK) average_pool(const T* x, T* y) {
  const Place<STRIPS, OW, C, WIDTH> place;
  if (place.image >= N) return;
  const Patch<const T, H, W, C, WIDTH> in(x, place, place.down * STRIP * S - P, place.across * S - P);
  const Patch<T, OH, OW, C, WIDTH> out(y, place, place.down * STRIP, place.across);

  Pack<T, WIDTH> packs[ROWS][K] = {};
#pragma unroll
  for (int row = 0; row < ROWS; ++row) in.load(row, packs[row]);

  float sums[ROWS][WIDTH];
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i)
      sums[row][i] = sum_of<K>([&](int column) { return packs[row][column][i]; });
    const int top = row - (K - 1);
    if (top < 0 || top % S != 0) continue;
    out.store(top / S, 0,
              [&](int i) { return sum_of<K>([&](int k) { return sums[top + k][i]; }) * (1.0f / (K * K)); });
  }
}
