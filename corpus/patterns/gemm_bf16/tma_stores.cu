// Faster than persistent because a tile leaves through shared memory and TMA, in whole cache lines. Stored
// from the registers it leaves 16 bytes at a time, and the tensor cores stand idle meanwhile.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE_M, TILE_N, STAGES = [128, 256, 4]
//@ TILES = cdiv(M, TILE_M) * cdiv(N, TILE_N)
//@ constants(M, N, K, TILE_M, TILE_N, STAGES, TILES)
//@ map_a = tma(a, box=[TILE_M, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE_N, 64], swizzle=128)
//@ map_c = tma(c, box=[16, 64], swizzle=128)
//@ launch(gemm, grid=min(TILES, SMS), block=384, shared=STAGES * (TILE_M + TILE_N) * 128 + 2048 + 8 * 4096,
//@        args=[map_a, map_w, map_c])
#include <isokern/outbox.cuh>
#include <isokern/stage_ring.cuh>

using namespace isokern;

struct Shared {
  StageRing<TILE_M, TILE_N, STAGES> ring;
  Outbox<64> outboxes[8];
};

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap c) {
  auto& [ring, outboxes] = aligned_shared<Shared>();
  const int warp = uniform_warp();
  ring.init();
  __syncthreads();

  unsigned step = 0, boxes_sent = 0;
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
      outboxes[warp].put_all(tile.sums, c, {top + 16 * warp, left}, boxes_sent);
    }
    wait_for_stores();
  }
}
