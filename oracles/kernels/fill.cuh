// Input generators. An element depends only on the seed and its position, so every device draws the same.
#pragma once
#include "cell.cuh"

namespace isokern::oracle {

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

/// Where an element lies among the lines of a Change.
struct LinePlace {
  i64 line, along;
};

__device__ inline LinePlace line_place(const Change& change, i64 i) {
  const i64 outer = i / change.line_stride;
  return {outer / change.line_length * change.line_stride + i % change.line_stride,
          outer % change.line_length};
}

__device__ inline bool is_edited(const FillArgs& args, i64 i) {
  const Change& change = args.change;
  if (change.places == Places::all) return true;
  if (change.places == Places::scattered) {
    // However few the elements, one of the rarer kind is among them.
    if (i == i64(args.places_seed % u64(args.walk.count))) return change.share <= 0.5;
    return random_unit(args.places_seed, i) < change.share;
  }
  const LinePlace place = line_place(change, i);
  const i64 length = change.line_length, turn = place.line % 3;
  if (change.places == Places::every_other_line) return place.line % 2 == 0;
  if (change.places == Places::line_starts)
    return place.along < (turn == 0 ? length - 1 : turn == 1 ? length : length / 2);
  const i64 anywhere = i64(random_bits(args.places_seed, place.line) % u64(length));
  return place.along == (turn == 0 ? anywhere : turn == 1 ? length - 1 : 0);
}

/// `v` to this many significant bits.
__device__ inline double shortened(double v, int bits) {
  return round_to_step(v, ulp(DType::f64, fabs(v)) * power_of_two(53 - bits));
}

/// Swaps the drawn values so that the first element is the last valid one, and the last element is 0.
__device__ inline double with_both_ends(const FillArgs& args, double v) {
  const auto swapped = [](double x, double p, double q) { return x == p ? q : x == q ? p : x; };
  const double first = draw(args, 0), top = args.a - 1;
  v = swapped(v, first, top);
  return args.walk.count == 1 ? v : swapped(v, swapped(draw(args, args.walk.count - 1), first, top), 0);
}

__device__ inline double edited(const FillArgs& args, i64 i) {
  const Change& change = args.change;
  const bool edits = change.edit != Edit::none && is_edited(args, i);
  if (edits && change.edit == Edit::set) return change.value;
  const double v = draw(args, i);
  if (!edits || !is_finite(v)) return v;
  const u64 other_seed = ~args.seed;
  switch (change.edit) {
    case Edit::scale: return v * change.value;
    case Edit::shift: return v + change.value;
    case Edit::positive: return fabs(v);
    case Edit::negative: return is_float(args.type) ? -fabs(v) : fmax(-1 - fabs(v), change.value);
    case Edit::like_first: return draw(args, 0);
    case Edit::like_row: return draw(args, i - line_place(change, i).along * change.line_stride);
    case Edit::vast_row: return -pow(10.0, 9 + 4 * random_unit(other_seed, line_place(change, i).line));
    case Edit::coarse: return rint(v / change.value) * change.value + 0.0;
    case Edit::few_bits: {
      const u64 bits = random_bits(other_seed, i);
      return shortened(v, 1 + int(bits % 12)) * power_of_two(int(bits / 12 % 4));
    }
    case Edit::power_of_two: return shortened(v, 1);
    default: return with_both_ends(args, v);
  }
}

__device__ inline void store_input(const FillArgs& args, i64 position, double v) {
  if (is_quantized(args.type) && v == v) {
    // Whoever made such an input has clamped it.
    const double highest = from_row(args.type, [](const DTypeInfo& row) { return row.highest; });
    v = fmax(fmin(v, highest), -highest);
  } else if (is_float(args.type) && is_finite(v) && fabs(v) >= overflow_threshold(args.type)) {
    args.notes->undefined = 1;
  }
  store_value(args.data, args.type, locate<1>(args.walk, position).of[0], v);
}

extern "C" __global__ void isokern_fill(const __grid_constant__ FillArgs args) {
  if (thread_index() == 0) args.notes->inputs = args.inputs;
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count())
    store_input(args, i, edited(args, i));
}

extern "C" __global__ void isokern_fill_listed(const __grid_constant__ ListedArgs args) {
  const FillArgs& fill = args.fill;
  if (thread_index() == 0) fill.notes->inputs = fill.inputs;
  for (i64 i = thread_index(); i < args.count; i += thread_count()) {
    const bool is_set = fill.change.edit == Edit::set && is_edited(fill, args.first + i);
    store_input(fill, args.first + i, is_set ? fill.change.value : args.values[i]);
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

}  // namespace isokern::oracle
