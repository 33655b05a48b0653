// One pass. All the blocks square about the same pivot, the median of four far-apart pixels: it is near
// enough to the mean that the variance does not cancel, and the parts then merge by plain addition.
//
// FOLD pixels count as one row, if that widens the packs. `n & -n` is the greatest power of two that divides
// n.
//@ PIXELS = B * H * W
//@ FOLD = min(cdiv(16 // itemsize(T), C & -C), PIXELS & -PIXELS)
//@ M = PIXELS // FOLD
//@ N = C * FOLD
//
// A block takes a strip of LANES packs of channels, GROUPS rows at a time.
//@ WIDTH = min(16 // itemsize(T), N & -N)
//@ LANES = min(8, N // WIDTH)
//@ GROUPS = 256 // LANES
//@ TILES = cdiv(N, LANES * WIDTH)
//
// The rows are split until each multiprocessor has up to WAVES blocks.
//@ WAVES = tune(3 if FOLD == 1 else 2, 2, 3)
//@ MOST_BLOCKS = max(1, WAVES * SMS // TILES) * TILES
//@ CHUNK = split_chunk(M, split_parts(M, TILES, MOST_BLOCKS, min_k=256, min_part=128), 1)
//@ PARTS = cdiv(M, CHUNK)
//
// Sum each part's rows, with DEPTH of them on their way to each thread.
//@ MOST_DEPTH = tune(5, 4, 7)
//@ DEPTH = min(cdiv(CHUNK, GROUPS), MOST_DEPTH)
//@ constants(T, M, N, C, FOLD, WAVES, WIDTH, LANES, GROUPS, CHUNK, PARTS, DEPTH)
//@ partial = scratch(f32, [2, PARTS, N])
//@ launch(sum_rows, grid=[TILES, PARTS], block=GROUPS * LANES, args=[x, partial, mean])
//
// Add up the parts, and turn the sums into the statistics.
//@ launch(finish, grid=cdiv(C, 8), block=256, args=[partial, mean, rstd], overlap=True)
#include <isokern/column.cuh>
#include <isokern/ragged.cuh>
#include <isokern/row.cuh>
#include <isokern/welford.cuh>

using namespace isokern;

/// Leaves the pivots in `mean`.
extern "C" __global__ void __launch_bounds__(256, WAVES) sum_rows(const T* x, float* partial, float* mean) {
  const int left = blockIdx.x * LANES * WIDTH;
  const int column = min(left + int(threadIdx.x % LANES) * WIDTH, N - WIDTH);
  const int first = blockIdx.y * CHUNK + threadIdx.x / LANES;
  Pack<T, WIDTH> samples[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const T* pixel = x + (2LL * k + 1) * M / 8 * N;
    samples[k] = FOLD == 1 ? load_reused<WIDTH>(pixel + column)
                           : gather_pack<T, WIDTH>([&](int i) { return pixel[unsigned(column + i) % C]; });
  }
  let_next_start();

  float pivots[WIDTH] = {}, sums[WIDTH] = {}, squares[WIDTH] = {};
  bool started = false;
  walk<DEPTH, GROUPS>(
      first, min(int(blockIdx.y + 1) * CHUNK, M),
      [&](long long row) { return load_once<WIDTH>(x + row * N + column); },
      [&](const Pack<T, WIDTH>& pack) {
        // Before the loop, this would wait for the samples with no other load in flight.
        if (!started) {
          keep_packed(samples);
#pragma unroll
          for (int i = 0; i < WIDTH; ++i)
            pivots[i] = median_of(samples[0][i], samples[1][i], samples[2][i], samples[3][i]);
          started = true;
        }
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) {
          sums[i] += pack[i];
          squares[i] = fmaf(pack[i] - pivots[i], pack[i] - pivots[i], squares[i]);
        }
      });
  if (first == 0 && left + threadIdx.x * WIDTH < C)
    write_up_to_end<C>(mean, column, make_pack<float, WIDTH>([&](int i) { return pivots[i]; }));

  __shared__ ColumnTable<GROUPS, LANES, WIDTH> tables[2];
  tables[0].put(sums);
  tables[1].put(squares);
  __syncthreads();
  tables[0].store_totals(partial + blockIdx.y * N + left, N - left);
  tables[1].store_totals(partial + (PARTS + blockIdx.y) * N + left, N - left);
}

extern "C" __global__ void __launch_bounds__(256) finish(const float* partial, float* mean, float* rstd) {
  wait_for_previous();
  const float pivot = __ldcg(mean + min(int(blockIdx.x * 8 + threadIdx.x % 8), C - 1));
  finish_columns<2, PARTS * FOLD, C, 8>(partial, [&](int channel, const float* totals) {
    const Moments moments = ShiftedSums{pivot, totals[0], totals[1]}.moments(M * FOLD);
    mean[channel] = moments.mean;
    rstd[channel] = rsqrtf(moments.variance() + 1e-5f);
  });
}
