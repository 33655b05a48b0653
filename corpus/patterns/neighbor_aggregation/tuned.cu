// The time is a chain of cache misses, offsets to neighbours to features, and the longest row sets it. So a
// warp takes a row, reads a whole batch of its edges in one go, and has all their features in flight at once;
// and before any of that, each thread asks L2 for its share of everything that the chain will need.
//@ WARPS = tune(2, 1, 4)
//@ DEPTH = tune(8, 4, 16)
//@ WIDTH = 4 if F % 4 == 0 else 1
//@ LANES = min(32, next_pow2(F // WIDTH))
//@ constants(R, F, E, WARPS, DEPTH, WIDTH, LANES)
//@ launch(aggregate, grid=[cdiv(R, WARPS), cdiv(F, LANES * WIDTH)], block=32 * WARPS,
//@        args=[offsets, neighbors, weights, features, y])
#include <isokern/pack.cuh>

using namespace isokern;

// LANES lanes cover a neighbour's features, so a warp reads GROUPS neighbours with each instruction.
constexpr int GROUPS = 32 / LANES;
constexpr int STEPS = DEPTH < LANES ? DEPTH : LANES;
constexpr int BATCH = GROUPS * STEPS;

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    aggregate(const int* offsets, const int* neighbors, const float* weights, const float* features,
              float* y) {
  const int row = blockIdx.x * WARPS + threadIdx.x / 32, lane = threadIdx.x % 32;
  const int feature = (blockIdx.y * LANES + lane % LANES) * WIDTH;
  const int begin = row < R ? __ldg(offsets + row) : 0, end = row < R ? __ldg(offsets + row + 1) : 0;
  prefetch_share(neighbors, E);
  prefetch_share(weights, E);
  prefetch_share(features, (long long)R * F);

  int neighbor;
  float weight;
  const auto read_edges = [&](int first) {
    neighbor = first + lane < end ? __ldg(neighbors + first + lane) : 0;
    weight = first + lane < end ? __ldg(weights + first + lane) : 0;
  };
  read_edges(begin);
  float sums[WIDTH] = {};
  for (int first = begin; first < end; first += BATCH) {
    Pack<float, WIDTH> packs[STEPS] = {};
#pragma unroll
    for (int k = 0; k < STEPS; ++k) {
      const int edge = k * GROUPS + lane / LANES;
      const long long from = __shfl_sync(~0u, neighbor, edge);
      if (first + edge < end && feature < F) packs[k] = load_reused<WIDTH>(features + from * F + feature);
    }
    const float batch_weight = weight;
    read_edges(first + BATCH);
#pragma unroll
    for (int k = 0; k < STEPS; ++k) {
      const float scale = __shfl_sync(~0u, batch_weight, k * GROUPS + lane / LANES);
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) sums[i] = fmaf(scale, packs[k][i], sums[i]);
    }
  }
#pragma unroll
  for (int distance = LANES; distance < 32; distance *= 2) {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) sums[i] += __shfl_xor_sync(~0u, sums[i], distance);
  }
  if (row < R && lane < LANES && feature < F) {
    store_pack<WIDTH>(y + (long long)row * F + feature, [&](int i) { return sums[i]; });
  }
}
