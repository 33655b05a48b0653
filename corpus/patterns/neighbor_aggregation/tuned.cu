// In a small graph the time is a chain of cache misses, offsets to neighbours to features, and the longest
// row sets it. So a warp takes a row, reads a whole batch of its edges in one go, and has all their features
// in flight at once; and first each thread asks L2 for its share of everything that the chain will need.
// Short rows share a warp, and go a narrow slice of the features at a time, which in a large graph stays in
// L2.
//@ SHORT = E < 8 * R
//@ DEPTH = tune(4 if SHORT else 8, 4, 8, 16)
//@ SLICE = tune(16 if F % 4 == 0 else 32, 8, 16, 32)
//@ BLOCK = 64
//
// A lane has OWN features, in packs that divide F. `F & -F` is the greatest power of two that does.
//@ OWN = 4
//@ WIDTH = min(OWN, F & -F)
//@ LANES = min(SLICE, next_pow2(cdiv(F, OWN)))
//@ TEAM = LANES if SHORT else 32
//@ constants(R, F, E, BLOCK, DEPTH, OWN, WIDTH, LANES, TEAM)
//@ launch(aggregate, grid=[cdiv(R * TEAM, BLOCK), cdiv(F, LANES * OWN)], block=BLOCK,
//@        args=[offsets, neighbors, weights, features, y])
#include <isokern/pack.cuh>

using namespace isokern;

// A row has TEAM lanes. LANES of them cover a neighbour's features, so each instruction reads GROUPS
// neighbours.
constexpr int GROUPS = TEAM / LANES;
constexpr int STEPS = DEPTH < LANES ? DEPTH : LANES;
constexpr int BATCH = GROUPS * STEPS;
constexpr int PACKS = OWN / WIDTH;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    aggregate(const int* offsets, const int* neighbors, const float* weights, const float* features,
              float* y) {
  const int row = blockIdx.x * (BLOCK / TEAM) + threadIdx.x / TEAM, lane = threadIdx.x % TEAM;
  const int first_feature = (blockIdx.y * PACKS * LANES + lane % LANES) * WIDTH;
  const auto feature = [&](int p) { return first_feature + p * LANES * WIDTH; };
  const int begin = row < R ? __ldg(offsets + row) : 0, end = row < R ? __ldg(offsets + row + 1) : 0;
  if (1LL * R * F <= 1 << 22) {
    prefetch_share(neighbors, E);
    prefetch_share(weights, E);
    prefetch_share(features, (long long)R * F);
  }

  int neighbor;
  float weight;
  const auto read_edges = [&](int first) {
    neighbor = first + lane < end ? __ldg(neighbors + first + lane) : 0;
    weight = first + lane < end ? __ldg(weights + first + lane) : 0;
  };
  read_edges(begin);
  float sums[OWN] = {};
  for (int first = begin; __any_sync(~0u, first < end); first += BATCH) {
    Pack<float, WIDTH> packs[STEPS][PACKS] = {};
#pragma unroll
    for (int k = 0; k < STEPS; ++k) {
      const int edge = k * GROUPS + lane / LANES;
      const long long from = __shfl_sync(~0u, neighbor, edge, TEAM);
#pragma unroll
      for (int p = 0; p < PACKS; ++p) {
        if (first + edge < end && feature(p) < F)
          packs[k][p] = load_reused<WIDTH>(features + from * F + feature(p));
      }
    }
    const float batch_weight = weight;
    read_edges(first + BATCH);
#pragma unroll
    for (int k = 0; k < STEPS; ++k) {
      const float scale = __shfl_sync(~0u, batch_weight, k * GROUPS + lane / LANES, TEAM);
#pragma unroll
      for (int i = 0; i < OWN; ++i) sums[i] = fmaf(scale, packs[k][i / WIDTH][i % WIDTH], sums[i]);
    }
  }
#pragma unroll
  for (int distance = LANES; distance < TEAM; distance *= 2) {
#pragma unroll
    for (int i = 0; i < OWN; ++i) sums[i] += __shfl_xor_sync(~0u, sums[i], distance);
  }
#pragma unroll
  for (int p = 0; p < PACKS; ++p) {
    if (row < R && lane < LANES && feature(p) < F)
      store_pack<WIDTH>(y + (long long)row * F + feature(p), [&](int i) { return sums[p * WIDTH + i]; });
  }
}
