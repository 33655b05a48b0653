// Prefix sums across threads, and the search of them.
#pragma once

namespace isokern {

template <typename T>
struct Prefix {
  T before;  ///< the sum over the earlier threads
  T total;   ///< the sum over all of them
};

/// Over each group of LANES neighbouring lanes, a power of two. The whole warp must call it.
template <int LANES = 32, typename T>
__device__ inline Prefix<T> warp_scan(T value) {
  const int lane = threadIdx.x % LANES;
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const T earlier = __shfl_up_sync(~0u, value, distance, LANES);
    if (lane >= distance) value += earlier;
  }
  // Subtracting a lane's own value instead would lose a small prefix beside a large value.
  const T before = __shfl_up_sync(~0u, value, 1, LANES);
  return {lane == 0 ? T(0) : before, __shfl_sync(~0u, value, LANES - 1, LANES)};
}

/// Over the WARPS warps of a block, each of which gives one value. The whole block must call it. It has one
/// barrier, not two, so calls that follow one another must alternate `turn` between 0 and 1.
template <int WARPS, typename T>
__device__ inline Prefix<T> scan_warps(T value, int turn) {
  __shared__ T of_warp[2][WARPS];
  const int warp = threadIdx.x / 32;
  if (threadIdx.x % 32 == 0) of_warp[turn][warp] = value;
  __syncthreads();
  const Prefix<T> prefix = warp_scan<WARPS>(of_warp[turn][threadIdx.x % WARPS]);
  return {__shfl_sync(~0u, prefix.before, warp), prefix.total};
}

/// The last of COUNT rising numbers that is at most `value`. The first must be. `rising` is anything that
/// takes an index.
template <int COUNT, typename Numbers>
__device__ inline int last_at_most(const Numbers& rising, int value) {
  int found = 0;
#pragma unroll
  for (int left = COUNT; left > 1; left -= left / 2) {
    if (rising[found + left / 2] <= value) found += left / 2;
  }
  return found;
}

}  // namespace isokern
