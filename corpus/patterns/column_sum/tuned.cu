// Splits the rows just enough to fill the device, with many 16-byte loads in flight in each thread. That
// leaves few partial sums, and the launch that finishes them starts while this one drains.
//
// FOLD rows count as one, if that widens the packs. `n & -n` is the greatest power of two that divides n.
//@ FOLD = min(cdiv(4, N & -N), M & -M)
//@ ROWS = M // FOLD
//@ ROW = N * FOLD
//@ WIDTH = min(4, ROW & -ROW)
//
// Sum each part's rows, and then add up the parts.
//@ LANES = tune(32, 8)
//@ WAVES = tune(1, 2)
//@ GROUPS = 512 // LANES
//@ TILES = cdiv(ROW, LANES * WIDTH)
//@ CHUNK = split_chunk(ROWS, split_parts(ROWS, TILES, max(1, WAVES * SMS // TILES) * TILES, 256, 128), GROUPS)
//@ PARTS = cdiv(ROWS, CHUNK)
//@ SUMS = PARTS * FOLD
//@ DEPTH = CHUNK // GROUPS if CHUNK <= 12 * GROUPS else 8
//@ constants(N, ROWS, ROW, WAVES, WIDTH, LANES, GROUPS, DEPTH, CHUNK, SUMS)
//@ partial = scratch(f32, [SUMS, N], when=SUMS > 1)
//@ launch(sum_rows, grid=[TILES, PARTS], block=512, args=[x, partial if SUMS > 1 else y])
//@ launch(finish, grid=cdiv(N, 16), block=256, args=[partial, y], overlap=True, when=SUMS > 1)
#include <isokern/column.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(512, WAVES) sum_rows(const float* x, float* partial) {
  const int left = blockIdx.x * LANES * WIDTH, column = left + threadIdx.x % LANES * WIDTH;
  const int first = blockIdx.y * CHUNK, end = column < ROW ? min(first + CHUNK, ROWS) : 0;
  let_next_start();

  float own[WIDTH] = {};
  walk<DEPTH, GROUPS>(
      first + threadIdx.x / LANES, end,
      [&](long long row) { return load_once<WIDTH>(x + row * ROW + column); },
      [&](const Pack<float, WIDTH>& pack) {
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) own[i] += pack[i];
      });

  __shared__ ColumnTable<GROUPS, LANES, WIDTH> table;
  table.put(own);
  __syncthreads();
  table.store_totals(partial + (long long)blockIdx.y * ROW + left, ROW - left);
}

extern "C" __global__ void __launch_bounds__(256) finish(const float* partial, float* y) {
  finish_into<SUMS, N, 16>(partial, y);
}
