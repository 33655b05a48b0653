// Faster than warp_specialised because each multiprocessor keeps one block, which takes tile after tile. The
// next tile's loads run while this one is stored, and tiles come in an order that keeps their operands in L2.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE_M, TILE_N, STAGES = [128, 256, 4]
//@ TILES = cdiv(M, TILE_M) * cdiv(N, TILE_N)
//@ constants(M, N, K, TILE_M, TILE_N, STAGES, TILES)
//@ map_a = tma(a, box=[TILE_M, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE_N, 64], swizzle=128)
//@ launch(gemm, grid=min(TILES, SMS), block=384, shared=STAGES * (TILE_M + TILE_N) * 128 + 2048,
//@        args=[map_a, map_w, c])
#include <isokern/stage_ring.cuh>
#include <isokern/tile_order.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w, bf16* c) {
  auto& ring = aligned_shared<StageRing<TILE_M, TILE_N, STAGES>>();
  const int warp = uniform_warp();
  ring.init();
  __syncthreads();

  unsigned step = 0;
  if (warp >= 8) {
    give_registers<40>();
    if (warp > 8 || !elected()) return;
    for (unsigned i = blockIdx.x; i < TILES; i += gridDim.x) {
      const auto [top, left] = corner_of<M, N, TILE_M, TILE_N, 16>(i);
#pragma unroll 1
      for (int depth = 0; depth < K; depth += kDepth) ring.load(step++, a, top, w, left, depth);
    }
  } else {
    take_registers<232>();
    WarpgroupTile<TILE_N> tile;
    for (unsigned i = blockIdx.x; i < TILES; i += gridDim.x) {
      const auto [top, left] = corner_of<M, N, TILE_M, TILE_N, 16>(i);
#pragma unroll 1
      for (int depth = 0; depth < K; depth += kDepth) ring.multiply(step++, tile, warp, depth == 0);
      ring.finish(step - 1, tile);
      tile.store<M, N>(c, top + 16 * warp, left);
    }
  }
}
