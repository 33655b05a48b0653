// Compares two channels at a time in bf16, with their pixel numbers as the halves of a word. Most of the
// traffic is the 64-bit indices, so the warp deals those out again before widening them, and each store then
// fills whole lines.
//@ BLOCK = tune(128, 64, 256, 512)
//@ OH = (H + 2 * P - K) // S + 1
//@ OW = (W + 2 * P - K) // S + 1
//@ WIDTH = max(2, min(8, C & -C))
//@ require(C % 2 == 0 and H * W <= 65536)
//@ constants(N, H, W, C, K, S, P, OH, OW, BLOCK, WIDTH)
//@ launch(max_pool, grid=cdiv(N * OH * OW * C // WIDTH, BLOCK), block=BLOCK, args=[x, y, indices])
#include <isokern/row.cuh>
#include <isokern/window.cuh>

using namespace isokern;

constexpr int PAIRS = WIDTH / 2;
using Pairs = Pack<unsigned, PAIRS>;
constexpr unsigned kBothHalves = 0x10001, kMinusInfinity = 0xff80 * kBothHalves;

/// Ones in each half where `value` takes over. As in PyTorch, NaN always does.
__device__ inline unsigned beats(unsigned value, unsigned best) {
  __nv_bfloat162 a, b;
  memcpy(&a, &value, sizeof a);
  memcpy(&b, &best, sizeof b);
  return __hgt2_mask(a, b) | __hneu2_mask(a, a);
}

extern "C" __global__ void __launch_bounds__(BLOCK) max_pool(const unsigned* x, Pairs* y, uint4* indices) {
  __shared__ Pairs winners[BLOCK];
  const Place<OH, OW, C / 2, PAIRS> place;
  if (place.image < N) {
    const int top = place.down * S - P, left = place.across * S - P;
    const Patch<const unsigned, H, W, C / 2, PAIRS> patch(x, place, top, left);
    Pairs best, pixels, window[K][K];
    for (unsigned& pair : best.items) pair = kMinusInfinity;
    for (unsigned& pair : pixels.items) pair = (max(top, 0) * W + max(left, 0)) * kBothHalves;
#pragma unroll
    for (int row = 0; row < K; ++row) {
      for (Pairs& padding : window[row]) padding = best;
      patch.load(row, window[row]);
    }
    issue_loads();
#pragma unroll
    for (int tap = 0; tap < K * K; ++tap) {
      const unsigned pixel = ((top + tap / K) * W + left + tap % K) * kBothHalves;
#pragma unroll
      for (int i = 0; i < PAIRS; ++i) {
        const unsigned value = window[tap / K][tap % K].items[i], wins = beats(value, best.items[i]);
        best.items[i] = (value & wins) | (best.items[i] & ~wins);
        pixels.items[i] = (pixel & wins) | (pixels.items[i] & ~wins);
      }
    }
    y[blockIdx.x * BLOCK + threadIdx.x] = best;
    winners[threadIdx.x] = pixels;
  }
  __syncwarp();

#pragma unroll
  for (int k = 0; k < PAIRS; ++k) {
    const int own = (threadIdx.x / 32 * PAIRS + k) * 32 + threadIdx.x % 32;
    const long long pair = blockIdx.x * (long long)(BLOCK * PAIRS) + own;
    if (pair >= (long long)N * OH * OW * C / 2) return;
    const unsigned pixels = winners[own / PAIRS].items[own % PAIRS];
    indices[pair] = make_uint4(pixels & 0xffff, 0, pixels >> 16, 0);
  }
}
