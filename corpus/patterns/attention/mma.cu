// Faster than online_softmax because both steps become matrix products on the tensor cores. A warp takes 16
// queries, and its block shares tiles of keys and values. The scores never leave the registers: one product
// leaves them just where the next takes its first factor from.
//@ WARPS = 4
//@ KEYS = 64
//@ require(ARCH >= 80)
//@ require(D == 64 or D == 128)
//@ constants(S, D, CAUSAL, WARPS, KEYS, G=H // KV)
//@ launch(attention, grid=[cdiv(S, 16 * WARPS), B * H], block=32 * WARPS, args=[q, k, v, y])
#include <isokern/mma.cuh>
#include <isokern/running_softmax.cuh>

using namespace isokern;

/// Rows are padded by 16 bytes, so that eight of them lie in different banks.
using Tile = bf16[KEYS][D + 8];
static_assert(16 * WARPS == KEYS, "the queries pass through a tile too");

__device__ inline void start_copy(Tile& tile, const bf16* matrix, int top) {
#pragma unroll
  for (int i = 8 * threadIdx.x; i < KEYS * D; i += 8 * 32 * WARPS) {
    const int row = top + i / D;
    copy_async<16>(&tile[i / D][i % D], matrix + min(row, S - 1) * D + i % D, row < S);
  }
  commit_copies();
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attention(const bf16* q, const bf16* k, const bf16* v, bf16* y) {
  __shared__ __align__(16) Tile keys, values;
  const long long head = blockIdx.y;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const int top = (gridDim.x - 1 - blockIdx.x) * 16 * WARPS;  // The longest rows start first.
  const int end = CAUSAL ? min(top + 16 * WARPS, S) : S;
  k += head / G * S * D;
  v += head / G * S * D;

  unsigned queries[D / 16][4];
  start_copy(values, q + head * S * D, top);
  start_copy(keys, k, 0);
  wait_for_copies();
  __syncthreads();
#pragma unroll
  for (int d = 0; d < D / 16; ++d)
    load_matrices(queries[d], &values[16 * warp + lane % 16][16 * d + lane / 16 * 8]);

  // Each tile is copied while the other is in use.
  RunningSoftmax<D> softmax;
  float result[D / 2] = {};
#pragma unroll 1
  for (int first = 0; first < end; first += KEYS) {
    wait_for_copies();
    __syncthreads();
    start_copy(values, v, first);
    float scores[KEYS / 2] = {};
#pragma unroll
    for (int i = 0; i < D / 16 * KEYS / 16; ++i) {
      const int d = i / (KEYS / 16), j = i % (KEYS / 16);
      unsigned b[4];
      load_matrices(b, &keys[16 * j + lane / 16 * 8 + lane % 8][16 * d + lane / 8 % 2 * 8]);
      mma_16x8x16(four_sums(scores, 2 * j), queries[d], b[0], b[1]);
      mma_16x8x16(four_sums(scores, 2 * j + 1), queries[d], b[2], b[3]);
    }

    wait_for_copies();
    __syncthreads();
    if (first + KEYS < end) start_copy(keys, k, first + KEYS);
    mask_scores<S, CAUSAL>(scores, top + 16 * warp, first);
    softmax.weigh(scores);
    softmax.shrink(result);
    unsigned weights[KEYS / 16][4];
    round_sums(weights, scores);
#pragma unroll
    for (int i = 0; i < KEYS / 16 * D / 16; ++i) {
      const int j = i / (D / 16), d = i % (D / 16);
      unsigned b[4];
      load_matrices<true>(b, &values[16 * j + lane % 16][16 * d + lane / 16 * 8]);
      mma_16x8x16(four_sums(result, 2 * d), weights[j], b[0], b[1]);
      mma_16x8x16(four_sums(result, 2 * d + 1), weights[j], b[2], b[3]);
    }
  }
  softmax.normalise(result);
  store_sums<S, D>(y + head * S * D, top + 16 * warp, 0, result);
}
