// Cuts the padded image into cells of S x S pixels, one window starting at each. Which windows cover which
// pixel of a cell is then known at compile time, so nothing is divided or tested. A thread takes a strip of
// cells, which share their loads and their sums along a row.
//@ STRIP = tune(1 if K <= S else 7 if S == 1 else 2, 1, 2, 7, 12)
//@ BLOCK = tune(128, 64)
//@ STRIPS = cdiv(cdiv(H + P, S) - P // S, STRIP)
//@ CELLS = cdiv(W + P, S) - P // S
//@ WIDTH = min(8, C & -C)
//@ constants(N, H, W, C, K, S, P, STRIP, STRIPS, CELLS, BLOCK, WIDTH, OH=size(dy, 1), OW=size(dy, 2))
//@ launch(spread, grid=cdiv(N * STRIPS * CELLS * C // WIDTH, BLOCK), block=BLOCK, args=[dy, dx])
#include <isokern/window.cuh>

using namespace isokern;
using T = __nv_bfloat16;

/// How many windows, counting back from its cell's own, cover a pixel that is this far into the cell.
__host__ __device__ constexpr int covering(int offset) { return (K - offset + S - 1) / S; }

constexpr int REACH = covering(0), BACK = REACH - 1;

extern "C" __global__ void __launch_bounds__(BLOCK) spread(const T* dy, T* dx) {
  const Place<STRIPS, CELLS, C, WIDTH> place;
  if (place.image >= N) return;
  const int down = P / S + place.down * STRIP, across = P / S + place.across;
  const Patch<const T, OH, OW, C, WIDTH> in(dy, place, down - BACK, across - BACK);
  const Patch<T, H, W, C, WIDTH> out(dx, place, down * S - P, across * S - P);

  Pack<T, WIDTH> packs[BACK + STRIP][REACH] = {};
#pragma unroll
  for (int row = 0; row < BACK + STRIP; ++row) in.load(row, packs[row]);

  float sums[BACK + STRIP][S][WIDTH];
#pragma unroll
  for (int row = 0; row < BACK + STRIP; ++row) {
#pragma unroll
    for (int column = 0; column < S; ++column) {
#pragma unroll
      for (int i = 0; i < WIDTH; ++i)
        sums[row][column][i] =
            sum_of<REACH>([&](int k) { return packs[row][BACK - k][i]; }, covering(column));
    }
    if (row < BACK) continue;
#pragma unroll
    for (int pixel = 0; pixel < S * S; ++pixel) {
      const int line = pixel / S, column = pixel % S;
      out.store((row - BACK) * S + line, column, [&](int i) {
        return sum_of<REACH>([&](int k) { return sums[row - k][column][i]; }, covering(line)) *
               (1.0f / (K * K));
      });
    }
  }
}
