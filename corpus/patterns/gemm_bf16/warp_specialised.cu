// Faster than tma_wgmma because a third warpgroup does nothing but load, so those that multiply never stop to
// wait for a free stage. It hands them its registers, and their tile is twice as wide: a quarter fewer bytes
// for each multiply-add.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE_M, TILE_N, STAGES = [128, 256, 4]
//@ constants(M, N, K, TILE_M, TILE_N, STAGES)
//@ map_a = tma(a, box=[TILE_M, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE_N, 64], swizzle=128)
//@ launch(gemm, grid=[cdiv(M, TILE_M), cdiv(N, TILE_N)], block=384,
//@        shared=STAGES * (TILE_M + TILE_N) * 128 + 2048, args=[map_a, map_w, c])
#include <isokern/stage_ring.cuh>

using namespace isokern;

constexpr int STEPS = (K + kDepth - 1) / kDepth;

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w, bf16* c) {
  auto& ring = aligned_shared<StageRing<TILE_M, TILE_N, STAGES>>();
  const int top = blockIdx.x * TILE_M, left = blockIdx.y * TILE_N, warp = uniform_warp();
  ring.init();
  __syncthreads();

  if (warp >= 8) {
    give_registers<40>();
    if (warp > 8 || !elected()) return;
#pragma unroll 1
    for (int step = 0; step < STEPS; ++step) ring.load(step, a, top, w, left, step * kDepth);
  } else {
    take_registers<232>();
    WarpgroupTile<TILE_N> tile;
#pragma unroll 1
    for (int step = 0; step < STEPS; ++step) ring.multiply(step, tile, warp, step == 0);
    ring.finish(STEPS - 1, tile);
    tile.store<M, N>(c, top + 16 * warp, left);
  }
}
