// One pass and one launch. A block takes a channel's packs as one sequence across the images, so no thread
// idles at the end of a plane. Where the channels are too few to fill the device, a cluster shares each.
//@ BLOCK = tune(256 if 3 * SMS <= C and C <= 8 * SMS else 128, 128, 256)
//
// A channel is PACKS packs. They divide a plane if that leaves them 8 bytes, and otherwise reach past its
// ends. `n & -n` is the greatest power of two that divides n.
//@ PLANE = H * W
//@ DIVIDING = min(16 // itemsize(T), PLANE & -PLANE)
//@ WIDTH = DIVIDING if DIVIDING * itemsize(T) >= 8 or PLANE < 16 else 16 // itemsize(T)
//@ PACKS = B * cdiv(PLANE + WIDTH - min(DIVIDING, WIDTH), WIDTH)
//
// Sum each part, with DEPTH packs on their way to each thread.
//@ PARTS = min(MAX_CLUSTER, next_pow2(split_parts(PACKS, C, 3 * SMS, 2048, 1024)))
//@ CHUNK = split_chunk(PACKS, PARTS, 32)
//@ DEPTH = min(cdiv(CHUNK, BLOCK), 128 // (WIDTH * itemsize(T)), 16)
//@ constants(T, C, BLOCK, WIDTH, PACKS, PARTS, CHUNK, DEPTH, PLANE, COUNT=numel(x))
//@ launch(statistics, grid=C * PARTS, block=BLOCK, cluster=PARTS, args=[x, mean, rstd])
#include <isokern/cluster_reduce.cuh>
#include <isokern/column.cuh>
#include <isokern/planes.cuh>
#include <isokern/welford.cuh>

using namespace isokern;
using Place = PlanePack<C, PLANE, WIDTH, long long>;

struct Loaded {
  Pack<T, WIDTH> pack;
  int column;
};

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK)
    statistics(const T* x, float* mean, float* rstd) {
  const int channel = blockIdx.x / PARTS, part = blockIdx.x % PARTS;
  const int first = part * CHUNK + threadIdx.x, end = min((part + 1) * CHUNK, PACKS);
  const auto load = [&](int number) {
    const Place place(channel, number);
    return Loaded{load_up_to_end<WIDTH, COUNT, /*BYTES=*/0>(x, place.exists() ? place.offset : 0),
                  place.column};
  };
  if (PARTS > 1) prepare_cluster_reductions();

  // A pack may have only one element of the channel, and then the pivot needs a second opinion.
  constexpr bool FEW_CANDIDATES = Place::RAGGED || WIDTH == 1;
  const float another = FEW_CANDIDATES ? float(x[channel * (long long)PLANE + PLANE / 2]) : 0;
  ShiftedSums sums{};
  int count = 0;
  walk<DEPTH, BLOCK>(first, end, load, [&](const Loaded& loaded) {
    const auto& [pack, column] = loaded;
    if (Place::RAGGED && column >= PLANE) return;
    if (count == 0) {
      const float surely_own = column < 0 ? pack[WIDTH - 1] : pack[0];
      sums.pivot = FEW_CANDIDATES ? nearer_zero(surely_own, another) : pivot_of(pack);
    }
    count += Place::RAGGED ? min(column + WIDTH, PLANE) - max(column, 0) : WIDTH;
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      if (!Place::RAGGED || unsigned(column + i) < PLANE) sums.add(pack[i]);
    }
  });

  const Moments own = sums.moments(count);
  const Moments all =
      PARTS > 1 ? cluster_reduce<BLOCK, PARTS>(own, Merge{}) : group_reduce<BLOCK>(own, Merge{});
  if (part == 0 && threadIdx.x == 0) {
    mean[channel] = all.mean;
    rstd[channel] = rsqrtf(all.variance() + 1e-5f);
  }
}
