// Two blocks, one above the other, form a cluster and share their tile of w. Each loads half of it for both,
// which takes a third off the reads from L2. That is faster than tma_stores only where L2 or power sets the
// pace.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE_M, TILE_N, STAGES = [128, 256, 4]
//@ PAIRS = cdiv(M, 2 * TILE_M) * cdiv(N, TILE_N)
//@ constants(M, N, K, TILE_M, TILE_N, STAGES, PAIRS)
//@ map_a = tma(a, box=[TILE_M, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE_N // 2, 64], swizzle=128)
//@ map_c = tma(c, box=[16, 64], swizzle=128)
//@ launch(gemm, grid=2 * min(PAIRS, SMS // 2), block=384, cluster=2,
//@        shared=STAGES * (TILE_M + TILE_N) * 128 + 2048 + 8 * 4096, args=[map_a, map_w, map_c])
#include <isokern/cluster.cuh>
#include <isokern/outbox.cuh>
#include <isokern/stage_ring.cuh>

using namespace isokern;

struct Shared {
  StageRing<TILE_M, TILE_N, STAGES, 2> ring;
  Outbox<64> outboxes[8];
};

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap c) {
  auto& [ring, outboxes] = aligned_shared<Shared>();
  const int warp = uniform_warp(), rank = cluster_rank();
  ring.init();
  cluster_sync();

  unsigned step = 0, boxes_sent = 0;
  if (warp >= 8) {
    give_registers<40>();
    if (warp > 8 || !elected()) return;
    for (unsigned i = blockIdx.x / 2; i < PAIRS; i += gridDim.x / 2) {
      const auto [top, left] = corner_of<M, N, 2 * TILE_M, TILE_N, 8>(i);
#pragma unroll 1
      for (int depth = 0; depth < K; depth += kDepth, ++step) {
        auto& stage = ring.claim(step);
        const int half = rank * TILE_N / 2;
        a.load(stage.a, top + rank * TILE_M, depth, ring.landed(step));
        w.multicast(stage.b[half], left + half, depth, ring.landed(step), 0b11);
      }
    }
    ring.drain(step);
  } else {
    take_registers<232>();
    WarpgroupTile<TILE_N> tile;
    for (unsigned i = blockIdx.x / 2; i < PAIRS; i += gridDim.x / 2) {
      const auto [top, left] = corner_of<M, N, 2 * TILE_M, TILE_N, 8>(i);
#pragma unroll 1
      for (int depth = 0; depth < K; depth += kDepth) ring.multiply(step++, tile, warp, depth == 0);
      ring.finish(step - 1, tile);
      outboxes[warp].put_all(tile.sums, c, {top + rank * TILE_M + 16 * warp, left}, boxes_sent);
    }
    wait_for_stores();
  }
}
