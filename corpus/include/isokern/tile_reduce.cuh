// Reductions and prefix sums of a tile. The whole block must call them, and every thread gets the result.
#pragma once
#include "reduce.cuh"
#include "scan.cuh"
#include "tile.cuh"

namespace isokern::tiles {

/// Shares one value of each warp. Returns those of the warps that have this thread's row.
template <typename Tiled, typename T>
__device__ __forceinline__ const T* of_warps_in_row(Tiled& tile, T value) {
  __shared__ __align__(16) T of_warp[2][32];
  T* const shared = of_warp[tile.turn ^= 1];
  if (threadIdx.x % 32 == 0) shared[threadIdx.x / 32] = value;
  __syncthreads();
  return shared + threadIdx.x / Tiled::kAcross * (Tiled::kAcross / 32);
}

/// One result for each row.
template <typename Op, typename Tiled, typename T, int ROWS, int COLUMNS>
__device__ __forceinline__ auto reduce_rows(Tiled& tile, const Values<T, ROWS, COLUMNS>& terms) {
  static_assert(COLUMNS > 0, "the terms must vary along the row");
  return generate<ROWS, 0>([&](int row, int) {
    T result = terms.at(row, 0);
#pragma unroll
    for (int column = 1; column < COLUMNS; ++column) result = Op()(result, terms.at(row, column));
    if constexpr (Tiled::kAcross <= 32) {
      return warp_reduce<Tiled::kAcross>(result, Op());
    } else {
      return shared_reduce<Tiled::kAcross / 32>(of_warps_in_row(tile, warp_reduce(result, Op())), Op());
    }
  });
}

/// Combines the results of the GROUPS groups of warps that lie below one another, through a table. A wide
/// tile goes through it in pieces.
template <typename Op, int GROUPS, typename Tiled, typename T, int COLUMNS>
__device__ __forceinline__ void reduce_between_warps(Values<T, 0, COLUMNS>& results) {
  constexpr int kMostBytes = 16384;
  constexpr int kColumnBytes = GROUPS * Tiled::kAcross * sizeof(T);
  constexpr int kOwn = Values<T, 0, COLUMNS>::kColumns;
  constexpr int kPiece = kOwn * kColumnBytes > kMostBytes ? kMostBytes / kColumnBytes : kOwn;
  constexpr int kPerGroup = Tiled::kDown / GROUPS;
  auto* const table = static_cast<T(*)[GROUPS][Tiled::kAcross]>(exchange_memory<kPiece * kColumnBytes>());
#pragma unroll
  for (int first = 0; first < kOwn; first += kPiece) {
    T* const own = results.items[0] + first;
    __syncthreads();
    if (Tiled::down() % kPerGroup == 0 && !Tiled::repeats()) {
#pragma unroll
      for (int i = 0; i < kPiece; ++i) table[i][Tiled::down() / kPerGroup][Tiled::across()] = own[i];
    }
    __syncthreads();
    const auto combined = [&](int i, int across) {
      T result = table[i][0][across];
#pragma unroll
      for (int group = 1; group < GROUPS; ++group) result = Op()(result, table[i][group][across]);
      return result;
    };
    // A long table is combined once, with a thread for each column, and not again by every thread that wants
    // it.
    constexpr bool kIsLong = kPiece * GROUPS > 16;
    if constexpr (kIsLong) {
      for (int column = threadIdx.x; column < kPiece * Tiled::kAcross; column += Tiled::kThreads) {
        const int i = column / Tiled::kAcross;
        const int across = column % Tiled::kAcross;
        table[i][0][across] = combined(i, across);
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kPiece; ++i)
      own[i] = kIsLong ? table[i][0][Tiled::across()] : combined(i, Tiled::across());
  }
}

/// One result for each column.
template <typename Op, typename Tiled, typename T, int ROWS, int COLUMNS>
__device__ __forceinline__ auto reduce_columns(Tiled&, const Values<T, ROWS, COLUMNS>& terms) {
  static_assert(ROWS > 0, "the terms must vary down the column");
  constexpr int kWorking = Tiled::kAcross * Tiled::kDown;
  constexpr int kLanes = kWorking < 32 ? kWorking : 32;
  auto results = generate<0, COLUMNS>([&](int, int column) {
    T result = terms.at(0, column);
#pragma unroll
    for (int row = 1; row < ROWS; ++row) result = Op()(result, terms.at(row, column));
#pragma unroll
    for (int distance = kLanes / 2; distance >= Tiled::kAcross; distance /= 2)
      result = Op()(result, shuffle_xor(result, distance));
    return result;
  });
  constexpr int kGroups = kWorking / (Tiled::kAcross > kLanes ? Tiled::kAcross : kLanes);
  if constexpr (kGroups > 1) reduce_between_warps<Op, kGroups, Tiled>(results);
  return results;
}

/// Over the threads that share a row.
template <typename Tiled, typename T>
__device__ __forceinline__ Prefix<T> scan_across(Tiled& tile, T value) {
  if constexpr (Tiled::kAcross <= 32) {
    return warp_scan<Tiled::kAcross>(value);
  } else {
    constexpr int kWarps = Tiled::kAcross / 32;
    const Prefix<T> in_warp = warp_scan(value);
    const Prefix<T> of_warps = warp_scan<kWarps>(of_warps_in_row(tile, in_warp.total)[threadIdx.x % kWarps]);
    return {__shfl_sync(~0u, of_warps.before, Tiled::across() / 32) + in_warp.before, of_warps.total};
  }
}

/// The cumulative sums along each row.
template <typename Tiled, typename T, int ROWS, int COLUMNS>
__device__ __forceinline__ auto cumsum(Tiled& tile, Values<T, ROWS, COLUMNS> sums) {
  static_assert(COLUMNS > 0, "the terms must vary along the row");
  constexpr int kWidth = Tiled::kWidth;
#pragma unroll
  for (int row = 0; row < sums.kRows; ++row) {
    T earlier_packs = 0;
#pragma unroll
    for (int first = 0; first < COLUMNS; first += kWidth) {
      T* const pack = sums.items[row] + first;
#pragma unroll
      for (int i = 1; i < kWidth; ++i) pack[i] += pack[i - 1];
      const Prefix<T> prefix = scan_across(tile, pack[kWidth - 1]);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) pack[i] += earlier_packs + prefix.before;
      earlier_packs += prefix.total;
    }
  }
  return sums;
}

}  // namespace isokern::tiles
