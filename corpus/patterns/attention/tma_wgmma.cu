// Faster than mma because keys and values never enter registers. TMA copies their tiles, and wgmma reads them
// from shared memory, once for a warpgroup's 64 queries and not once for each warp's 16.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(D == 64 or D == 128)
//@ ROWS, KEYS, STAGES = [64, 128, 2]
//@ constants(S, D, CAUSAL, ROWS, KEYS, STAGES, G=H // KV)
//@ map_q = tma(view(q, [-1, S, D]), box=[1, ROWS, 64], swizzle=128)
//@ map_k = tma(view(k, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ map_v = tma(view(v, [-1, S, D]), box=[1, KEYS, 64], swizzle=128)
//@ PADDING = 3 * 1024
//@ launch(attention, grid=[cdiv(S, ROWS), B * H], block=128, shared=2 * D * (ROWS + STAGES * KEYS) + PADDING,
//@        args=[map_q, map_k, map_v, y])
#include <isokern/hopper_attention.cuh>

using namespace isokern;
using Map = const TensorMap;

extern "C" __global__ void __launch_bounds__(128, 1)
    attention(__grid_constant__ Map q, __grid_constant__ Map k, __grid_constant__ Map v, bf16* y) {
  auto& tiles = aligned_shared<AttentionTiles<D, ROWS, KEYS, STAGES>>();
  const int warp = uniform_warp();
  const int head = blockIdx.y;
  const int top = (gridDim.x - 1 - blockIdx.x) * ROWS;  // The longest rows start first.
  const int steps = key_steps<S, CAUSAL, KEYS>(top + ROWS);
  tiles.init();

  const auto fetch = [&](int tile) {
    if (tile < 2 * steps && warp == 0 && elected()) tiles.load_cache(tile, {k, head / G}, {v, head / G});
    __syncwarp();
  };
  if (warp == 0 && elected()) tiles.load_queries({q, head}, top);
  for (int tile = 0; tile < STAGES; ++tile) fetch(tile);

  WarpgroupAttention<D, KEYS> own;
  const auto& queries = tiles.queries.await(0);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    own.start_scores(queries, warp, tiles.cache.await(2 * step));
    own.scores.wait();
    tiles.cache.release(2 * step);
    fetch(2 * step + STAGES);
    own.weigh<S, CAUSAL>(top + 16 * warp, step * KEYS);
    own.take_weights(step == 0);
    own.start_result(tiles.cache.await(2 * step + 1), step == 0);
    own.result.wait();
    tiles.cache.release(2 * step + 1);
    fetch(2 * step + 1 + STAGES);
  }
  own.softmax.normalise(own.result.sums);
  own.result.store<S, D>(y + head * (long long)(S * D), top + 16 * warp, 0);
}
