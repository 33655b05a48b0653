// For GPUs without TMA: the products of `tuned`, on stages that all the threads copy ahead.
//@ require(ARCH >= 80)
//@ require(M <= 64)
//@ GROUP = 128
//@ TOKENS = 8 * cdiv(M, 8)
//@ STAGES = 3
//
// A warp takes 32 rows. A block has as many as leave a block for every multiprocessor, and further warps go
// along K, a group each, as far as the stages fit.
//@ DOWN = max(1, min(4, N // (32 * SMS)))
//@ ROWS = 32 * DOWN
//@ GROUP_BYTES = ROWS * (GROUP // 2 + 4) + TOKENS * GROUP * 2
//@ ALONG = max(1, min(8 // DOWN, K // GROUP, (80 * 1024 // STAGES - 1024) // GROUP_BYTES))
//@ STAGE_BYTES = 1024 * cdiv(ALONG * GROUP_BYTES, 1024)
//@ constants(M, N, K, GROUP, TOKENS, STAGES, DOWN, ROWS, ALONG)
//@ launch(gemm, grid=cdiv(N, ROWS), block=32 * DOWN * ALONG,
//@        shared=max(STAGES * STAGE_BYTES, ALONG * ROWS * TOKENS * 4), args=[x, words, scales, y])
#include <isokern/copy_ahead.cuh>
#include <isokern/shared.cuh>

#include "_group.cuh"

constexpr int BLOCK = 32 * DOWN * ALONG;
constexpr int GROUPS = K / GROUP;

/// Zeros stand for what lies past an edge.
__device__ inline void start_copy(Stage& stage, const bf16* x, const uint4* words, const unsigned* scales,
                                  int top, int first_group) {
  constexpr int TOKEN_PACKS = ALONG * GROUP / 8;
  for (int i = threadIdx.x; i < TOKENS * TOKEN_PACKS; i += BLOCK) {
    const int token = i / TOKEN_PACKS;
    const int k = i % TOKEN_PACKS * 8;
    char* panel = reinterpret_cast<char*>(stage.x[k / GROUP][k / 64 % 2]);
    const int depth = first_group * GROUP + k;
    copy_async<16>(panel + swizzled<128>(token * 128 + k % 64 * 2), x + token * K + depth,
                   token < M && depth < K);
  }
  const int lane = threadIdx.x % 32;
  const int down = threadIdx.x / 32 % DOWN;
  const int along = threadIdx.x / 32 / DOWN;
  const long long group = first_group + along;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = top + 32 * down + 8 * i;
    copy_async<16, /*ONCE=*/true>(&stage.words[4 * down + i][along][lane],
                                  words + (row / 8 * (long long)GROUPS + group) * 32 + lane,
                                  row < N && group < GROUPS);
  }
  const int row = top + 32 * down + lane;
  copy_async<4>(&stage.scales[along][32 * down + lane], scales + group * N + row, row < N && group < GROUPS);
  commit_copies();
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    gemm(const bf16* x, const uint4* words, const unsigned* scales, bf16* y) {
  Stage* stages = dynamic_shared<Stage>();
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int top = blockIdx.x * ROWS;
  const auto fetch = [&](int step) {
    start_copy(stages[step % STAGES], x, words, scales, top, step * ALONG);
  };

  float sums[SUMS] = {};
  copy_ahead<STAGES>((GROUPS + ALONG - 1) / ALONG, fetch, [&](int step) {
    const Group group(stages[step % STAGES], warp % DOWN, warp / DOWN);
    if constexpr (M <= 8) group.add_correcting_sums(sums);
    if constexpr (M > 8) group.add_correcting_weights(sums);
  });

  // Add up the warps along K, where the stages were.
  __syncthreads();
  auto* of_warp = dynamic_shared<float[SUMS][32]>();
#pragma unroll
  for (int i = 0; i < SUMS; ++i) of_warp[warp][i][lane] = sums[i];
  __syncthreads();
  if (warp >= DOWN) return;
#pragma unroll
  for (int i = SUMS; i < ALONG * SUMS; ++i) sums[i % SUMS] += of_warp[i / SUMS * DOWN + warp][i % SUMS][lane];
  store_rows(y, top + 32 * warp, sums);
}
