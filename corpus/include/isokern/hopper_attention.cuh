// What the rungs of docs/attention.md share on Hopper: a warpgroup's two products, with the softmax between
// them, and a block's tiles.
#pragma once
#include "panels.cuh"
#include "ring.cuh"
#include "running_softmax.cuh"

namespace isokern {

/// 64 queries with heads of D, against KEYS keys at a time. Each start_...() is a group of products.
template <int D, int KEYS, int SLACK = 0>
struct WarpgroupAttention {
  WarpgroupTile<KEYS> scores;
  RunningSoftmax<D, SLACK> softmax;
  unsigned weights[KEYS / 16][4];
  WarpgroupTile<D> result;

  template <int ROWS>
  __device__ ISOKERN_INLINE void start_scores(const Panels<ROWS, D>& queries, int warp,
                                              const Panels<KEYS, D>& keys) {
    begin_products();
#pragma unroll
    for (int k = 0; k < D / 16; ++k) scores.add(queries.along(k, warp / 4 * 64), keys.along(k), k > 0);
    commit_products();
  }

  /// From queries that the warp holds in registers.
  __device__ ISOKERN_INLINE void start_scores(const unsigned (&queries)[D / 16][4],
                                              const Panels<KEYS, D>& keys) {
    begin_products();
#pragma unroll
    for (int k = 0; k < D / 16; ++k) scores.add(queries[k], keys.along(k), k > 0);
    commit_products();
  }

  /// Turns finished scores into weights, in place. It leaves `result` alone, whose product may be running.
  template <int LENGTH, bool CAUSAL>
  __device__ ISOKERN_INLINE void weigh(int first_query, int first_key) {
    mask_scores<LENGTH, CAUSAL>(scores.sums, first_query, first_key);
    softmax.weigh(scores.sums);
    scores.pin();
  }

  /// Once no product is running, makes those weights the next to be used.
  __device__ ISOKERN_INLINE void take_weights(bool first) {
    scores.pin();
    if (!first) softmax.shrink(result.sums);
    round_sums(weights, scores.sums);
  }

  __device__ ISOKERN_INLINE void start_result(const Panels<KEYS, D>& values, bool first) {
    begin_products();
#pragma unroll
    for (int k = 0; k < KEYS / 16; ++k) result.add(weights[k], values.down(k), k > 0 || !first);
    commit_products();
  }
};

/// The steps of KEYS keys that the queries before `end` need.
template <int LENGTH, bool CAUSAL, int KEYS>
__device__ inline int key_steps(int end) {
  return ((CAUSAL ? min(end, LENGTH) : LENGTH) + KEYS - 1) / KEYS;
}

/// A block's queries, and the ring in which its keys and values take turns. Tile 2 * i is the i-th of the
/// keys, and the next one their values.
template <int D, int ROWS, int KEYS, int STAGES>
struct AttentionTiles {
  Ring<Panels<ROWS, D>, 1, ROWS / 16> queries;
  Ring<Panels<KEYS, D>, STAGES, ROWS / 16> cache;

  __device__ void init() {
    queries.init();
    cache.init();
    __syncthreads();
  }

  __device__ void load_queries(MatrixOf q, int row) { queries.claim(0).load(q, row, queries.landed(0)); }

  __device__ void load_cache(int tile, MatrixOf k, MatrixOf v) {
    cache.claim(tile).load(tile % 2 == 0 ? k : v, tile / 2 * KEYS, cache.landed(tile));
  }

  /// All that a block needs, for a thread that has nothing else to do.
  __device__ void load_all(MatrixOf q, int row, MatrixOf k, MatrixOf v, int steps) {
    load_queries(q, row);
#pragma unroll 1
    for (int tile = 0; tile < 2 * steps; ++tile) load_cache(tile, k, v);
  }
};

}  // namespace isokern
