// The weights are the tensor cores' first factor, 16 rows at a time, and the tokens the second, 8 at a time,
// so few tokens waste little. Unpacking takes most of the instructions that the memory leaves time for. So
// TMA does all the loading, as far ahead as shared memory allows, and the other warps only unpack and
// multiply. The grid is one wave.
//@ gpu_only()
//@ defer_to(mma, when=ARCH < 90)
//@ require(M <= 64)
//@ GROUP = 128
//@ TOKENS = 8 * cdiv(M, 8)
//@ FEW_TOKENS = tune(1 if M <= 8 else 0, 0)
//
// A warp takes 32 rows. Every block reads its part of x, so if blocks would have few rows, pairs of them
// split K.
//@ WARP_ROWS = 32
//@ MOST_WARPS = tune(16 if M <= 16 else 12 if M <= 32 else 8, 8, 16, 24)
//@ PARTS = tune(2 if M > 8 and N <= 5 * WARP_ROWS * SMS and K >= 2048 else 1, 1, 2)
//@ WAVES = cdiv(N, 12 * WARP_ROWS * (SMS // PARTS))
//@ DOWN = cdiv(N, WARP_ROWS * WAVES * (SMS // PARTS))
//@ ROWS = DOWN * WARP_ROWS
//
// Further warps go along K, a group each, as far as three stages still fit.
//@ GROUP_BYTES = ROWS * (GROUP // 2 + 4) + TOKENS * GROUP * 2
//@ RING_BYTES = MAX_SHARED - 4096 - (PARTS - 1) * ROWS * TOKENS * 4
//@ ALONG = max(1, min(MOST_WARPS // DOWN, cdiv(K, GROUP * PARTS), (RING_BYTES // 3 - 1024) // GROUP_BYTES))
//
// A deeper ring is slower, though it fits.
//@ MOST_STAGES = tune(3 if M <= 8 else 4, 3, 4, 6)
//@ STAGES = min(MOST_STAGES, RING_BYTES // (1024 * cdiv(ALONG * GROUP_BYTES, 1024)))
//@ STEPS = cdiv(K, GROUP * ALONG * PARTS)
//@ map_x = tma(x, box=[M, 64], swizzle=128)
//@ map_words = tma(view(words, [N // 8, -1, 128]), box=[ROWS // 8, ALONG, 128])
//@ map_scales = tma(view(scales, [-1, N // 8, 16]), box=[ALONG, ROWS // 8, 16])
//@ constants(FEW_TOKENS, M, N, GROUP, TOKENS, PARTS, DOWN, ROWS, ALONG, STAGES, STEPS, MAX_SHARED)
//@ launch(gemm, grid=PARTS * cdiv(N, ROWS), block=32 * (DOWN * ALONG + 1), cluster=PARTS, shared=MAX_SHARED,
//@        args=[map_x, map_words, map_scales, y])
#include <isokern/cluster.cuh>
#include <isokern/inbox.cuh>
#include <isokern/ring.cuh>

#include "_group.cuh"

using namespace isokern;
using Map = const TensorMap;

constexpr int WARPS = DOWN * ALONG;

struct Shared {
  union {
    Ring<Stage, STAGES, WARPS> ring;
    float of_warp[WARPS][SUMS][32];  // once the ring is empty
  };
  Inbox<2 * SUMS, PARTS> inboxes[DOWN];
};
static_assert(sizeof(Shared) + 1024 <= MAX_SHARED,
              "RING_BYTES leaves out something that lies in shared memory");

__device__ inline void produce(Shared& shared, Map& x, Map& words, Map& scales, int top) {
  constexpr int BYTES = ALONG * M * GROUP * sizeof(bf16) + sizeof(Stage::words) + sizeof(Stage::scales);
#pragma unroll 1
  for (int step = 0; step < STEPS; ++step) {
    const int group = (blockIdx.x % PARTS * STEPS + step) * ALONG;
    Stage& stage = shared.ring.claim(step, BYTES);
    Mbarrier& landed = shared.ring.landed(step);
    MatrixOf{words, top / 8}.load(stage.words, group, 0, landed);
    MatrixOf{scales, group}.load(stage.scales, top / 8, 0, landed);
#pragma unroll
    for (int i = 0; i < 2 * ALONG; ++i) x.load(stage.x[i / 2][i % 2], 0, group * GROUP + 64 * i, landed);
  }
}

extern "C" __global__ void __launch_bounds__(32 * (WARPS + 1), 1)
    gemm(__grid_constant__ Map x, __grid_constant__ Map words, __grid_constant__ Map scales, bf16* y) {
  Shared& shared = aligned_shared<Shared>();
  const int warp = uniform_warp();
  const int lane = threadIdx.x % 32;
  const int down = warp % DOWN;
  const int top = blockIdx.x / PARTS * ROWS;
  if (warp == WARPS && elected()) words.prefetch(), scales.prefetch(), x.prefetch();
  if (warp < DOWN) shared.inboxes[warp].init();
  shared.ring.init();
  __syncthreads();
  if (PARTS > 1) cluster_arrive_relaxed();

  float sums[SUMS] = {};
  if (warp == WARPS) {
    if (elected()) produce(shared, x, words, scales, top);
    __syncwarp();
  } else {
#pragma unroll 1
    for (int step = 0; step < STEPS; ++step) {
      const Group group(shared.ring.await(step), down, warp / DOWN);
      if constexpr (FEW_TOKENS) group.add_correcting_sums(sums);
      if constexpr (!FEW_TOKENS) group.add_correcting_weights(sums);
      __syncwarp();
      shared.ring.release(step);
    }
  }
  if (PARTS > 1) cluster_wait();

  // Add up the warps along K, and then the blocks.
  if constexpr (ALONG > 1) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
      if (warp >= DOWN && warp < WARPS) shared.of_warp[warp][i][lane] = sums[i];
    }
    __syncthreads();
  }
  if (warp >= DOWN) return;
#pragma unroll
  for (int i = 0; i < (ALONG - 1) * SUMS; ++i)
    sums[i % SUMS] += shared.of_warp[(i / SUMS + 1) * DOWN + warp][i % SUMS][lane];
  if (!shared.inboxes[warp].add_parts(sums, blockIdx.x % PARTS, warp % PARTS)) return;
  store_rows(y, top + 32 * warp, sums);
}
