// Faster than mma because operands never enter registers. One thread has TMA copy and swizzle whole tiles,
// and wgmma multiplies them straight from shared memory, 64 x 128 x 16 for four warps in one instruction.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE = 128
//@ STAGES = 3
//@ constants(M, N, K, TILE, STAGES)
//@ map_a = tma(a, box=[TILE, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE, 64], swizzle=128)
//@ launch(gemm, grid=[cdiv(M, TILE), cdiv(N, TILE)], block=256, shared=STAGES * 2 * TILE * 128 + 2048,
//@        args=[map_a, map_w, c])
#include <isokern/stage_ring.cuh>

using namespace isokern;

constexpr int STEPS = (K + kDepth - 1) / kDepth;

extern "C" __global__ void __launch_bounds__(256, 2)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w, bf16* c) {
  auto& ring = aligned_shared<StageRing<TILE, TILE, STAGES>>();
  const int top = blockIdx.x * TILE, left = blockIdx.y * TILE, warp = uniform_warp();
  const auto fetch = [&](int step) {
    if (step < STEPS && warp == 0 && elected()) ring.load(step, a, top, w, left, step * kDepth);
    __syncwarp();
  };
  ring.init();
  __syncthreads();

  WarpgroupTile<TILE> tile;
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);
#pragma unroll 1
  for (int step = 0; step < STEPS; ++step) {
    ring.multiply(step, tile, warp, step == 0);
    fetch(step + STAGES - 1);
  }
  ring.finish(STEPS - 1, tile);
  tile.store<M, N>(c, top + 16 * warp, left);
}
