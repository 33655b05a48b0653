// A thread keeps the filters of a few channels in registers and slides down a strip of the image, loading
// some rows ahead. Each row is widened once and added to every output that it touches.
//
// A middling filter leaves registers for several columns, which then share their loads.
//@ MIDDLING = S == 1 and 3 < K and K <= 5
//@ STRIP = tune(7 if MIDDLING else 14 if S == 1 else 4, 4, 7, 14)
//@ COLUMNS = tune(4 if MIDDLING else 2 if K <= 3 else 1, 1, 2, 4)
//@ AHEAD = tune(4 if S > 1 else 3, 2, 3, 4)
//@ BLOCK = 128
//@ OH = (H + 2 * P - K) // S + 1
//@ OW = (W + 2 * P - K) // S + 1
//@ DOWN = cdiv(OH, STRIP)
//@ ACROSS = cdiv(OW, COLUMNS)
//@ WIDTH = 4 if C % 4 == 0 and K <= 3 else 2 if C % 2 == 0 else 1
//@ require(K <= 7)
//@ constants(N, H, W, C, K, S, P, OH, OW, STRIP, COLUMNS, AHEAD, BLOCK, DOWN, ACROSS, WIDTH)
//@ launch(convolve, grid=cdiv(N * DOWN * ACROSS * C // WIDTH, BLOCK), block=BLOCK, args=[x, weight, y])
#include <isokern/inline.cuh>
#include <isokern/window.cuh>

using namespace isokern;
using T = __nv_bfloat16;
using Channels = Pack<T, WIDTH>;

constexpr int TAPS = K * K, ROWS = (STRIP - 1) * S + K, SPAN = (COLUMNS - 1) * S + K;

/// A thread's filters are contiguous, so reading them directly would cost a cache line for every lane. The
/// block copies them to shared memory instead, where an odd number of taps keeps the lanes in separate banks.
__device__ ISOKERN_INLINE inline void load_filters(const T* weight, float (&filters)[WIDTH][TAPS]) {
  constexpr int PACKS = C / WIDTH, STAGED = PACKS < BLOCK ? PACKS : BLOCK;
  __shared__ Channels staged[STAGED * TAPS];
  const int first = blockIdx.x * BLOCK % PACKS * TAPS;
#pragma unroll
  for (int k = 0; k < (STAGED * TAPS + BLOCK - 1) / BLOCK; ++k) {
    const int own = k * BLOCK + threadIdx.x, at = first + own;
    if (own < STAGED * TAPS)
      staged[own] = load_reused<WIDTH>(weight + (at < PACKS * TAPS ? at : at - PACKS * TAPS) * WIDTH);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < TAPS; ++k) {
    const Channels pack = staged[threadIdx.x % STAGED * TAPS + k];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) filters[(k * WIDTH + i) / TAPS][(k * WIDTH + i) % TAPS] = pack[i];
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) convolve(const T* x, const T* weight, T* y) {
  const Place<DOWN, ACROSS, C, WIDTH> place;
  const int top = place.down * STRIP, left = place.across * COLUMNS;
  const Patch<const T, H, W, C, WIDTH> in(x, place, top * S - P, left * S - P);
  const Patch<T, OH, OW, C, WIDTH> out(y, place, top, left);

  Channels packs[ROWS][SPAN] = {};
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    if (row < AHEAD && place.image < N) in.load(row, packs[row]);
  }
  float filters[WIDTH][TAPS];
  load_filters(weight, filters);
  if (place.image >= N) return;

  float sums[STRIP][COLUMNS][WIDTH] = {};
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    if (row + AHEAD < ROWS) in.load(row + AHEAD, packs[row + AHEAD]);
#pragma unroll
    for (int line = 0; line < K; ++line) {
      const int down = (row - line) / S;
      if (row < line || (row - line) % S != 0 || down >= STRIP) continue;
#pragma unroll
      for (int across = 0; across < COLUMNS; ++across) {
        float(&sum)[WIDTH] = sums[down][across];
#pragma unroll
        for (int k = 0; k < K; ++k) {
#pragma unroll
          for (int i = 0; i < WIDTH; ++i)
            sum[i] = fmaf(packs[row][across * S + k][i], filters[i][line * K + k], sum[i]);
        }
        if (line == K - 1) out.store(down, across, [&](int i) { return sum[i]; });
      }
    }
  }
}
