// One warpgroup only loads, several tiles ahead, and two that only compute share each tile, which halves the
// bytes from L2. That is no faster than tma_wgmma yet, whose blocks filled each other's waits. But it leaves
// a warpgroup the registers for the next rung.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(D == 64 or D == 128)
//@ ROWS, KEYS, STAGES = [128, 128, 6]
//@ constants(S, D, CAUSAL, ROWS, KEYS, STAGES, G=H // KV)
//@ map_q = tma(view(q, [-1, S, D]), box=[1, ROWS, 64], swizzle=128)
//@ map_k = tma(view(k, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ map_v = tma(view(v, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ PADDING = 3 * 1024
//@ launch(attention, grid=[cdiv(S, ROWS), B * H], block=384, shared=2 * D * (ROWS + STAGES * KEYS) + PADDING,
//@        args=[map_q, map_k, map_v, y])
#include <isokern/hopper_attention.cuh>

using namespace isokern;
using Map = const TensorMap;

extern "C" __global__ void __launch_bounds__(384, 1)
    attention(__grid_constant__ Map q, __grid_constant__ Map k, __grid_constant__ Map v, bf16* y) {
  auto& tiles = aligned_shared<AttentionTiles<D, ROWS, KEYS, STAGES>>();
  const int warp = uniform_warp();
  const int head = blockIdx.y;
  const int top = (gridDim.x - 1 - blockIdx.x) * ROWS;  // The longest rows start first.
  const int steps = key_steps<S, CAUSAL, KEYS>(top + ROWS);
  tiles.init();

  if (warp >= ROWS / 16) {
    give_registers<kLoaderRegisters>();
    if (warp == ROWS / 16 && elected()) tiles.load_all({q, head}, top, {k, head / G}, {v, head / G}, steps);
    return;
  }
  take_registers<kWorkerRegisters>();

  WarpgroupAttention<D, KEYS> own;
  const auto& queries = tiles.queries.await(0);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    own.start_scores(queries, warp, tiles.cache.await(2 * step));
    own.scores.wait();
    tiles.cache.release(2 * step);
    own.weigh<S, CAUSAL>(top + 16 * warp, step * KEYS);
    own.take_weights(step == 0);
    own.start_result(tiles.cache.await(2 * step + 1), step == 0);
    own.result.wait();
    tiles.cache.release(2 * step + 1);
  }
  own.softmax.normalise(own.result.sums);
  own.result.store<S, D>(y + head * (long long)(S * D), top + 16 * warp, 0);
}
