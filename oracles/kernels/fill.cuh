// Input generators. An element depends only on the seed and its position, so every device draws the same.
#pragma once
#include "cell.cuh"

namespace isokern::tier0 {

/// SplitMix64's output for this step of this stream.
__device__ inline u64 random_bits(u64 seed, u64 step) {
  u64 z = seed + (step + 1) * 0x9E3779B97F4A7C15ULL;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ z >> 27) * 0x94D049BB133111EBULL;
  return z ^ z >> 31;
}

/// In (0, 1).
__device__ inline double random_unit(u64 seed, u64 step) {
  return (double(random_bits(seed, step) >> 12) + 0.5) * 0x1p-52;
}

/// A random permutation of [0, n): a Feistel network over enough bits, repeated until it lands in range.
__device__ inline u64 permuted(u64 position, u64 n, u64 seed) {
  int half_bits = 1;
  while (n > 1ULL << 2 * half_bits) ++half_bits;
  const u64 mask = (1ULL << half_bits) - 1;
  do {
    u64 left = position >> half_bits, right = position & mask;
    for (u64 round = 0; round < 6; ++round) {
      const u64 mixed = left ^ (random_bits(seed, right * 8 + round) & mask);
      left = right;
      right = mixed;
    }
    position = left << half_bits | right;
  } while (position >= n);
  return position;
}

__device__ inline double draw(const FillArgs& args, i64 i) {
  const double unit = random_unit(args.seed, 2 * i);
  switch (args.generator) {
    case Generator::normal:
      return args.a +
             args.b * sqrt(-2 * log(unit)) * cos(6.283185307179586 * random_unit(args.seed, 2 * i + 1));
    case Generator::uniform: {
      const double v = args.a + (args.b - args.a) * unit;
      return is_float(args.type) ? v : floor(v);
    }
    case Generator::bernoulli: return unit < args.a;
    case Generator::index: return double(random_bits(args.seed, i) % u64(args.a));
    case Generator::distinct: return double(permuted(i, u64(args.a), args.seed));
    default: return args.a;
  }
}

__device__ inline void store_input(const FillArgs& args, i64 position, double v) {
  if (is_float(args.type) && is_finite(v) && fabs(v) >= overflow_threshold(args.type))
    args.notes->overflowed = 1;
  store_value(args.data, args.type, locate<1>(args.walk, position).of[0], v);
}

extern "C" __global__ void isokern_fill(const __grid_constant__ FillArgs args) {
  if (thread_index() == 0 && (args.scale != 1 || args.shift != 0)) args.notes->stressed = 1;
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    store_input(args, i, draw(args, i) * args.scale + args.shift);
  }
}

/// CSR offsets, from one block. Rows share the total by exponential weights, as random cuts would; skew
/// raises the weights to a power.
extern "C" __global__ void isokern_row_offsets(const __grid_constant__ FillArgs args) {
  __shared__ double chunk_weights[kBlockThreads];
  const i64 rows = args.walk.count - 1, chunk = rows / kBlockThreads + 1;
  const i64 begin = threadIdx.x * chunk, end = begin + chunk < rows ? begin + chunk : rows;
  const auto weight = [&](i64 row) { return pow(-log(random_unit(args.seed, row)), 1 + args.b); };

  double own = 0;
  for (i64 row = begin; row < end; ++row) own += weight(row);
  chunk_weights[threadIdx.x] = own;
  __syncthreads();

  double before = 0, total = 0;
  for (unsigned t = 0; t < kBlockThreads; ++t) {
    if (t == threadIdx.x) before = total;
    total += chunk_weights[t];
  }
  own = 0;
  for (i64 row = begin; row < end; ++row) {
    store_input(args, row, floor(args.a * ((before + own) / total)));
    own += weight(row);
  }
  if (threadIdx.x == 0) store_input(args, rows, args.a);
}

}  // namespace isokern::tier0
