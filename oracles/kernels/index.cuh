// Gather, scatter and search. An index out of range is noted and never followed.
#pragma once
#include "cell.cuh"

namespace isokern::tier0 {

/// Where an element's indices lead in the indexed tensor.
struct Target {
  bool valid;
  i64 offset;
  i64 other_offset;  ///< if an index takes its other branch
  bool unknown;      ///< the indices have more than two outcomes
};

__device__ inline Target follow(const Indexing& indexing, const Offsets& at, const Destination& out) {
  Target target{true, at.of[0], at.of[0], false};
  int uncertain = 0;
  for (int k = 0; k < kMaxIndices && k < indexing.count; ++k) {
    const IndexedDimension& dimension = indexing.dimensions[k];
    const Estimate index = load(dimension.index, at.of[2 + k]);
    const auto wrapped = [&](double i) { return i < 0 && indexing.wraps ? i + double(dimension.size) : i; };
    const auto in_range = [&](double i) { return i >= 0 && i < double(dimension.size); };
    const double first = wrapped(index.value), second = wrapped(index.value + index.jump);
    if (!in_range(first)) {
      out.notes->bad_index_line = out.line + 1;
      return {};
    }
    target.offset += i64(first) * dimension.stride;
    target.other_offset += i64(in_range(second) ? second : first) * dimension.stride;
    uncertain += index.allowance > 0 ? 2 : index.jump != 0;
  }
  target.unknown = uncertain > 1;
  return target;
}

extern "C" __global__ void isokern_gather(const __grid_constant__ GatherArgs args) {
  for (i64 i = thread_index(); i < args.indexing.walk.count; i += thread_count()) {
    const Offsets at = locate<kMaxOperands>(args.indexing.walk, i);
    const Target target = follow(args.indexing, at, args.out);
    Estimate x = target.valid ? load(args.source, target.offset) : Estimate{};
    if (target.other_offset != target.offset) x = either(x, load(args.source, target.other_offset));
    if (target.unknown) x.allowance = infinity();
    store(args.out, at.of[1], x);
  }
}

__device__ inline double bin_magnitude(const Bin& bin, double start) {
  return sum_magnitude(bin.sum + start, bin.squares + start * start);
}

__device__ inline void collect(const ScatterArgs& args, i64 i) {
  const Offsets at = locate<kMaxOperands>(args.indexing.walk, i);
  const Target target = follow(args.indexing, at, args.out);
  if (!target.valid) return;
  const Estimate x = load(args.values, at.of[1]);
  Bin& bin = args.bins[target.offset];
  if (args.pass == ScatterPass::drift) {
    atomicAdd(&bin.drift,
              drift_of(args.out.type, x.value, bin_magnitude(bin, stored(args.out, target.offset).value)));
    return;
  }
  atomicAdd(&bin.count, 1.0);
  atomicAdd(&bin.sum, x.value);
  atomicAdd(&bin.squares, x.value * x.value);
  if (x.spread() > 0) atomicAdd(&bin.allowance, x.spread());
  if (target.other_offset != target.offset || target.unknown) {
    // The value may land in either place.
    const double doubt = args.accumulate && !target.unknown ? fabs(x.value) + x.spread() : infinity();
    atomicAdd(&bin.allowance, doubt);
    atomicAdd(&args.bins[target.other_offset].allowance, doubt);
  }
}

__device__ inline Estimate settle(const ScatterArgs& args, const Bin& bin, Estimate start) {
  if (bin.count == 0) return {start.value, start.allowance + bin.allowance, start.jump};
  if (args.accumulate) {
    const bool narrow = is_narrow(args.out.type);
    const double own =
        summation_error(args.out.type, bin.count + 1, bin_magnitude(bin, start.value), bin.drift) +
        (narrow ? rounding_error(start, args.out.type) : 0);
    return {start.value + bin.sum, start.spread() + bin.allowance + own, 0};
  }
  // Of several writes to one place any may win. None is further from their mean than this.
  const double mean = bin.sum / bin.count;
  const double scatter = bin.count > 1 && is_finite(mean) ? sqrt(fabs(bin.squares - mean * bin.sum)) : 0;
  return {mean, bin.allowance + scatter, 0};
}

extern "C" __global__ void isokern_scatter(const __grid_constant__ ScatterArgs args) {
  if (args.pass != ScatterPass::finish) {
    for (i64 i = thread_index(); i < args.indexing.walk.count; i += thread_count()) collect(args, i);
    return;
  }
  for (i64 i = thread_index(); i < args.elements; i += thread_count()) {
    store(args.out, i, settle(args, args.bins[i], stored(args.out, i)));
  }
}

/// How many of the sorted values, each moved by `lean` times its allowance, come before `v`.
__device__ inline double count_before(const SearchArgs& args, double v, double lean) {
  i64 low = 0, high = args.length;
  while (low < high) {
    const i64 middle = (low + high) / 2;
    const Estimate x = load(args.sorted, middle * args.stride);
    const double bound = lean == 0 ? x.value : x.value + lean * x.spread();
    if (args.right ? !(bound > v) : !(bound >= v)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return double(low);
}

extern "C" __global__ void isokern_search(const __grid_constant__ SearchArgs args) {
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Estimate x = load(args.values, locate<1>(args.walk, i).of[0]);
    Estimate place{count_before(args, x.value, 0), 0, 0};
    const double least = count_before(args, x.lower(), 1), most = count_before(args, x.upper(), -1);
    if (most - least == 1) place.jump = place.value == least ? 1 : -1;
    if (most - least > 1) place.allowance = fmax(most - place.value, place.value - least);
    store(args.out, i, place);
  }
}

}  // namespace isokern::tier0
