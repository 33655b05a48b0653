// At full bandwidth there is time for about three instructions a weight; this takes one and a half. A mask
// turns two weights into bf16 at once, and the tensor cores multiply and add. A quad of lanes holds one group
// of a row, as a row of one operand, and that group's x, as a column of the other, so the groups' sums lie on
// the diagonal of the product. They are scaled only at the end, when the parts of a split row meet.
//@ ROWS = tune(8, 4, 16)
//@ WAVES = tune(4, 1, 2)
//@ CHUNK = split_chunk(K, min(16, split_parts(K, cdiv(N, ROWS), WAVES * 32 * SMS, 1024, 512)), 1024)
//@ BLOCK = 32 * cdiv(K, CHUNK)
//@ require(K <= 64 * 1024)
//@ constants(N, K, ROWS, CHUNK, BLOCK, LANES=min(32, next_pow2(BLOCK // ROWS + 1) // 2))
//@ launch(gemv, grid=cdiv(N, ROWS), block=BLOCK, args=[x, words, scales, y])
#include <isokern/bits.cuh>
#include <isokern/mma.cuh>
#include <isokern/row.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int GROUPS = K / 128;

/// Weights i and i + 4 of a word. In the fraction of a bf16 128 they count in ones, and 136 comes off
/// exactly.
__device__ inline unsigned weight_pair(unsigned word, int i) {
  unsigned bits = mask_into(word >> 4 * i, 0x000f000f, 0x43004300);
  __nv_bfloat162 pair;
  memcpy(&pair, &bits, 4);
  pair = __hsub2(pair, __float2bfloat162_rn(136));
  memcpy(&bits, &pair, 4);
  return bits;
}

/// The warp's 1024 columns from `start` on, of each row.
__device__ inline void multiply(const T* x, const unsigned* words, int start,
                                float (&of_group)[ROWS][GROUPS]) {
  const int lane = threadIdx.x % 32, own = start + 32 * lane, column = K % 1024 == 0 ? own : min(own, K - 32);
  Pack<unsigned, 4> packs[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const long long row = N % ROWS == 0 ? r : min(r, N - 1 - int(blockIdx.x) * ROWS);
    packs[r] = load_once<4>(words + row * (K / 8) + column / 8);
  }
  const auto halves = load_reused<16>(reinterpret_cast<const unsigned*>(x + column));
  issue_loads();

  float sums[ROWS / 2][4] = {};
#pragma unroll
  for (int w = 0; w < 4; ++w) {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      const unsigned low = halves.items[4 * w + i / 2], high = halves.items[4 * w + i / 2 + 2];
#pragma unroll
      for (int r = 0; r < ROWS; r += 2) {
        const unsigned upper = packs[r].items[w], lower = packs[r + 1].items[w];
        const unsigned weights[4] = {weight_pair(upper, i), weight_pair(lower, i), weight_pair(upper, i + 1),
                                     weight_pair(lower, i + 1)};
        mma_16x8x16(sums[r / 2], weights, __byte_perm(low, high, 0x5410), __byte_perm(low, high, 0x7632));
      }
    }
  }
  if (lane % 4 != lane / 8 || own >= K) return;
#pragma unroll
  for (int r = 0; r < ROWS; ++r)
    of_group[r][own / 128] = lane & 4 ? sums[r / 2][r % 2 * 2 + 1] : sums[r / 2][r % 2 * 2];
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    gemv(const T* x, const unsigned* words, const T* scales, T* y) {
  __shared__ float of_group[ROWS][GROUPS];
  // LANES threads finish each row, and ask for its scales before anything else.
  const int r = threadIdx.x / LANES, row = blockIdx.x * ROWS + r;
  const auto group = [](int k) { return k * LANES + threadIdx.x % LANES; };
  const auto finishes = [&](int k) { return r < ROWS && row < N && group(k) < GROUPS; };
  T own_scales[(GROUPS + LANES - 1) / LANES];
#pragma unroll
  for (int k = 0; k * LANES < GROUPS; ++k) {
    if (finishes(k)) own_scales[k] = scales[row * (long long)GROUPS + group(k)];
  }

#pragma unroll
  for (int step = 0; step < CHUNK; step += 1024) {
    const int start = threadIdx.x / 32 * CHUNK + step;
    if (CHUNK == 1024 || K % CHUNK == 0 || start < K)
      multiply(x, words + blockIdx.x * (long long)(ROWS * K / 8), start, of_group);
  }
  __syncthreads();

  float sum = 0;
#pragma unroll
  for (int k = 0; k * LANES < GROUPS; ++k) {
    if (finishes(k)) sum = fmaf(float(own_scales[k]), of_group[r][group(k)], sum);
  }
  sum = warp_reduce<LANES>(sum, Sum{});
  if (finishes(0) && group(0) == 0) y[row] = T(sum);
}
