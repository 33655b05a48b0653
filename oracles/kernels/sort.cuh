// A stable merge sort. In each pass, every element finds its place by a binary search of the neighbouring
// run.
#pragma once
#include "lines.cuh"

namespace isokern::oracle {

enum SortOrder { kByValue, kByEarliest, kByLatest };

__device__ inline bool precedes(double sign, const SortKey& a, const SortKey& b) {
  return precedes(sign, a.key, a.place, b.key, b.place);
}

__device__ inline Estimate item_to_sort(const SortArgs& args, i64 line, i64 place) {
  return load_for_step(args.in, locate<1>(args.lines, line).of[0] + place * args.in_stride);
}

extern "C" __global__ void isokern_start_sort(const __grid_constant__ SortArgs args) {
  const i64 count = args.lines.count * args.length;
  for (i64 i = thread_index(); i < args.orders * count; i += thread_count()) {
    const Estimate x = item_to_sort(args, i % count / args.length, i % args.length);
    const double greatest = is_doubtful(x) ? not_a_number() : x.upper();
    const double least = x.is_unknown() ? -infinity() : x.lower();
    const bool takes_greatest = (i / count == kByEarliest) == (args.sign > 0);
    args.merged[i] = {i / count == kByValue ? x.value : takes_greatest ? greatest : least, i % args.length};
  }
}

extern "C" __global__ void isokern_merge(const __grid_constant__ SortArgs args) {
  for (i64 i = thread_index(); i < args.orders * args.lines.count * args.length; i += thread_count()) {
    const i64 place = i % args.length;
    const SortKey* const line = args.keys + (i - place);
    const i64 own_start = place / args.run * args.run, other_start = (place / args.run ^ 1) * args.run;
    i64 low = other_start, high = other_start + args.run < args.length ? other_start + args.run : args.length;
    while (low < high) {
      const i64 middle = (low + high) / 2;
      if (precedes(args.sign, line[middle], line[place])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const i64 start = own_start < other_start ? own_start : other_start;
    args.merged[i - place + start + (place - own_start) + (low - other_start)] = line[place];
  }
}

/// A line's three orders.
struct SortedLine {
  const SortArgs& args;
  i64 line;

  __device__ SortKey at(SortOrder order, i64 place) const {
    return args.keys[((order < args.orders ? order : 0) * args.lines.count + line) * args.length + place];
  }

  /// Whether every honest port has the same elements before this place.
  __device__ bool is_cut(i64 place) const {
    return place <= 0 || place >= args.length ||
           precedes(args.sign, at(kByLatest, place - 1), at(kByEarliest, place));
  }

  __device__ Estimate position(i64 place) const {
    const auto own = double(at(kByValue, place).place);
    const i64 first = is_cut(place) ? place : place - 1, end = is_cut(place + 1) ? place + 1 : place + 2;
    if (end - first > 2 || !is_cut(first) || !is_cut(end)) return {own, double(args.length), 0};
    return {own, 0, double(at(kByValue, first + end - 1 - place).place) - own};
  }

  /// Whichever element a port has there, its value lies between those of the other two orders.
  __device__ Estimate value(i64 place) const {
    const SortKey own = at(kByValue, place);
    const Estimate x = load(args.in, locate<1>(args.lines, line).of[0] + own.place * args.in_stride);
    const double earliest = at(kByEarliest, place).key, latest = at(kByLatest, place).key;
    const bool agree = earliest == latest || (earliest != earliest && latest != latest);
    if (agree || (is_cut(place) && is_cut(place + 1))) return x;
    if (!is_finite(earliest) || !is_finite(latest)) return unknown(own.key);
    return {own.key, fmax(x.spread(), fmax(fabs(earliest - own.key), fabs(latest - own.key))), 0};
  }
};

extern "C" __global__ void isokern_end_sort(const __grid_constant__ SortArgs args) {
  for (i64 i = thread_index(); i < args.lines.count * args.length; i += thread_count()) {
    const SortedLine sorted{args, i / args.length};
    const i64 place = i % args.length,
              at = locate<2>(args.lines, sorted.line).of[1] + place * args.out_stride;
    store(args.values, at, sorted.value(place));
    store(args.positions, at, sorted.position(place));
  }
}

}  // namespace isokern::oracle
