// For groups that no cluster of the device can hold in registers, as in an image decoder. One launch takes
// the moments of each part of a group, and in a second each block merges them and goes over its part again.
//@ BLOCK = 256
//@ M = B * G
//@ N = C // G * H * W
//
// A pack lies within one channel. `n & -n` is the greatest power of two that divides n.
//@ WIDTH = min(16 // itemsize(T), H * W & -(H * W))
//@ PACKS = N // WIDTH
//@ CHUNK = split_chunk(PACKS, min(BLOCK, split_parts(PACKS, M, 8 * SMS, min_k=0, min_part=2 * BLOCK)), BLOCK)
//@ PARTS = cdiv(PACKS, CHUNK)
//@ constants(T, C, G, N, BLOCK, WIDTH, PACKS, CHUNK, PARTS, PIXELS=H * W)
//@ parts = scratch(f32, [M, PARTS, 3])
//@ launch(take_moments, grid=[M, PARTS], block=BLOCK, args=[x, parts])
//@ launch(normalise, grid=[M, PARTS], block=BLOCK, overlap=True, args=[x, parts, weight, bias, y])
#include <isokern/column.cuh>
#include <isokern/reduce.cuh>
#include <isokern/welford.cuh>

using namespace isokern;

constexpr int DEPTH = 4;

__device__ inline int first_pack() { return blockIdx.y * CHUNK + threadIdx.x; }
__device__ inline int end_of_part() { return min(int(blockIdx.y + 1) * CHUNK, PACKS); }

extern "C" __global__ void __launch_bounds__(BLOCK) take_moments(const T* x, Moments* parts) {
  let_next_start();
  x += blockIdx.x * (long long)N;
  const float another = WIDTH == 1 ? float(x[N / 2]) : 0;
  ShiftedSums sums{};
  float count = 0;
  walk<DEPTH, BLOCK>(
      first_pack(), end_of_part(), [&](int pack) { return load_reused<WIDTH>(x + pack * WIDTH); },
      [&](const Pack<T, WIDTH>& pack) {
        if (count == 0) sums.pivot = WIDTH == 1 ? nearer_zero(pack[0], another) : pivot_of(pack);
        count += WIDTH;
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) sums.add(pack[i]);
      });
  const Moments part = group_reduce<BLOCK>(sums.moments(count), Merge{});
  if (threadIdx.x == 0) parts[blockIdx.x * PARTS + blockIdx.y] = part;
}

struct Loaded {
  Pack<T, WIDTH> pack;
  unsigned column;
};

extern "C" __global__ void __launch_bounds__(BLOCK)
    normalise(const T* x, const Moments* parts, const T* weight, const T* bias, T* y) {
  x += blockIdx.x * (long long)N;
  y += blockIdx.x * (long long)N;
  wait_for_previous();
  const Moments part = threadIdx.x < PARTS ? parts[blockIdx.x * PARTS + threadIdx.x] : Moments{};
  const Moments all = group_reduce<BLOCK>(part, Merge{});
  const float standard_scale = rsqrtf(all.variance() + 1e-5f);

  // Backwards, from the packs that are likeliest to be in L2 still.
  const int first_and_last = blockIdx.y * CHUNK + end_of_part() - 1;
  const auto load = [&](int pack) {
    const unsigned column = (first_and_last - pack) * WIDTH;
    return Loaded{load_once<WIDTH>(x + column), column};
  };
  walk<DEPTH, BLOCK>(first_pack(), end_of_part(), load, [&](const Loaded& loaded) {
    const unsigned channel = blockIdx.x % G * (C / G) + loaded.column / PIXELS;
    const float scale = standard_scale * load_reused<1>(weight + channel)[0];
    const float shift = load_reused<1>(bias + channel)[0];
    store_pack<WIDTH>(y + loaded.column,
                      [&](int i) { return fmaf(loaded.pack[i] - all.mean, scale, shift); });
  });
}
