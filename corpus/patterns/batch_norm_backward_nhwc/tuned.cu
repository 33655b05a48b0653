// A channel's sums need every row, and strips narrow enough for a cluster to hold waste DRAM's bursts. So one
// launch makes partial sums, and a second applies them. That one starts at once beside the first, and fills
// its registers with the rows that are being summed just then. It later goes back over the others, from those
// that are still in L2.
//
// FOLD pixels count as one row, if that widens the packs. `n & -n` is the greatest power of two that divides
// n.
//@ PIXELS = B * H * W
//@ FOLD = min(cdiv(16 // itemsize(T), C & -C), PIXELS & -PIXELS)
//@ M = PIXELS // FOLD
//@ N = C * FOLD
//
// A block takes a strip of LANES packs of channels, GROUPS rows in each step.
//@ BLOCK = 256
//@ WIDTH = min(16 // itemsize(T), N & -N)
//@ WIDE_STRIPS_FIT = cdiv(N, 8 * WIDTH) % 2 == 0 and (FOLD == 1 or N > 512)
//@ STRIP = tune(16 if M * N >= 4 * 2**20 and WIDE_STRIPS_FIT else 8, 8, 16)
//@ LANES = min(STRIP, next_pow2(N // WIDTH))
//@ GROUPS = BLOCK // LANES
//@ TILES = cdiv(N, LANES * WIDTH)
//
// The rows are split as far as one wave of blocks allows.
//@ ONE_WAVE = max(1, SMS // TILES) * TILES
//@ CHUNK = split_chunk(M, split_parts(M, TILES, ONE_WAVE, min_k=0, min_part=128), 1)
//@ PARTS = cdiv(M, CHUNK)
//@ STEPS = cdiv(CHUNK, GROUPS)
//@ constants(T, M, N, C, FOLD, BLOCK, WIDTH, LANES, GROUPS, PARTS, CHUNK, STEPS)
//
// Sum each part's rows, with DEPTH steps on their way.
//@ DEPTH = min(STEPS, 7)
//@ constants(DEPTH)
//@ partial = scratch(f32, [2, PARTS, N])
//@ launch(sum_rows, grid=[TILES, PARTS], block=BLOCK, args=[grad, x, mean, partial])
//
// Add up the parts and write the gradients. HELD steps wait in registers for the sums.
//@ MOST_HELD = tune(12 if M * N < 2**25 and (FOLD == 1 or STRIP == 8) else 8, 8, 10, 12)
//@ HELD = min(MOST_HELD, STEPS)
//@ require(M * N < 2**31)
//@ constants(HELD)
//@ launch(apply, grid=[TILES, PARTS], block=BLOCK, overlap=True,
//@        args=[grad, x, mean, rstd, weight, partial, grad_x, grad_weight, grad_bias])
#include <isokern/column.cuh>
#include <isokern/two_passes.cuh>

using namespace isokern;

constexpr int COLUMNS = LANES * WIDTH;
constexpr float kPerPixel = 1.0f / (M * FOLD);

/// The offset of the thread's pack in its group's `step`-th row, or -1.
__device__ inline int locate(int step) {
  const int first = blockIdx.y * CHUNK;
  const int row = first + step * GROUPS + threadIdx.x / LANES;
  const int column = blockIdx.x * COLUMNS + threadIdx.x % LANES * WIDTH;
  return row < min(first + CHUNK, M) && (N % COLUMNS == 0 || column < N) ? row * N + column : -1;
}

/// A block of each kernel must fit on a multiprocessor together. The bound of 320 keeps this one to 96
/// registers.
extern "C" __global__ void __launch_bounds__(320, 2)
    sum_rows(const T* grad, const T* x, const float* mean, float* partial) {
  let_next_start();
  const int left = blockIdx.x * COLUMNS;
  const unsigned own = min(left + int(threadIdx.x % LANES) * WIDTH, N - WIDTH);
  const auto centres = load_repeating<WIDTH, C>(mean, FOLD == 1 ? own : own % C);
  float dots[WIDTH] = {};
  float sums[WIDTH] = {};
  // TwoPasses makes its first pass from the last step to the first.
  TwoPasses<T, WIDTH, BLOCK, STEPS, DEPTH, 0>(grad, x).first(
      [](int step) { return locate(STEPS - 1 - step); },
      [&](const Pack<T, WIDTH>& dy, const Pack<T, WIDTH>& h) {
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) {
          dots[i] += dy[i] * (h[i] - centres[i]);
          sums[i] += dy[i];
        }
      });

  __shared__ ColumnTable<GROUPS, LANES, WIDTH> tables[2];
  tables[0].put(dots);
  tables[1].put(sums);
  __syncthreads();
  const int k = threadIdx.x / COLUMNS;
  const int column = threadIdx.x % COLUMNS;
  if (k < 2 && left + column < N)
    partial[(k * PARTS + blockIdx.y) * N + left + column] = tables[k].total(column);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    apply(const T* grad, const T* x, const float* mean, const float* rstd, const float* weight,
          const float* partial, T* grad_x, float* grad_weight, float* grad_bias) {
  const int column = threadIdx.x % COLUMNS;
  const int channel = min(int(blockIdx.x) * COLUMNS + column, N - 1) % C;
  const float centre = __ldg(mean + channel);
  const float scale = __ldg(rstd + channel);
  const float w = __ldg(weight + channel);

  // The held steps come first, and then the others from the last one back.
  const auto where = [](int step) { return locate(step < HELD ? step : STEPS - 1 + HELD - step); };
  constexpr bool FITS_L2 = 1LL * M * N * sizeof(T) <= kOutputThatStaysBytes;
  TwoPasses<T, WIDTH, BLOCK, STEPS, HELD, 0, (STEPS > HELD && FITS_L2)> passes(grad, x);
  passes.resume(where);

  // Each channel's gradient is a plane in dy and x.
  __shared__ Pack<float, WIDTH> gains[LANES], slopes[LANES], shifts[LANES];
  finish_columns<2, PARTS * FOLD, C, COLUMNS, FOLD>(partial, [&](int in_row, const float* totals) {
    const float gain = scale * w;
    const float slope = totals[0] * scale * scale * gain * kPerPixel;
    gains[column / WIDTH].items[column % WIDTH] = gain;
    slopes[column / WIDTH].items[column % WIDTH] = -slope;
    shifts[column / WIDTH].items[column % WIDTH] = centre * slope - totals[1] * gain * kPerPixel;
    if (blockIdx.y == 0 && in_row < C) {
      grad_weight[channel] = totals[0] * scale;
      grad_bias[channel] = totals[1];
    }
  });
  __syncthreads();
  const int lane = threadIdx.x % LANES;
  const auto gain = gains[lane], slope = slopes[lane], shift = shifts[lane];
  passes.second(grad_x, where,
                [&](int i, float dy, float h) { return fmaf(dy, gain[i], fmaf(h, slope[i], shift[i])); });
}
