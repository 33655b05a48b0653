// Faster than warp_specialised because a warpgroup's softmax no longer stops its products: the values are
// weighed one step late, while the next step's scores go through the softmax.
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
  own.start_scores(queries, warp, tiles.cache.await(0));
  own.scores.wait();
  tiles.cache.release(0);
  own.weigh<S, CAUSAL>(top + 16 * warp, 0);
  own.take_weights(true);
#pragma unroll 1
  for (int step = 1; step < steps; ++step) {
    const auto& keys = tiles.cache.await(2 * step);
    const auto& values = tiles.cache.await(2 * step - 1);
    own.start_scores(queries, warp, keys);
    own.start_result(values, step == 1);
    own.scores.wait<1>();
    tiles.cache.release(2 * step);
    own.weigh<S, CAUSAL>(top + 16 * warp, step * KEYS);
    own.result.wait();
    tiles.cache.release(2 * step - 1);
    own.take_weights(false);
  }
  own.start_result(tiles.cache.await(2 * steps - 1), steps == 1);
  own.result.wait();
  own.softmax.normalise(own.result.sums);
  own.result.store<S, D>(y + head * (long long)(S * D), top + 16 * warp, 0);
}
