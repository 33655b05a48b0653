// Reductions after which every thread that took part holds the result.
#pragma once

namespace isokern {

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Over each group of LANES neighbouring lanes, a power of two. The whole warp must call it.
template <int LANES = 32, typename Op>
__device__ inline float warp_reduce(float value, Op op) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    value = op(value, __shfl_xor_sync(~0u, value, distance));
  return value;
}

/// Over each group of THREADS neighbouring threads, a power of two. The whole block must call it.
/// It has one barrier, not two, so each call in a kernel needs a STEP, and with it shared memory, of its own.
template <int THREADS, int STEP = 0, typename Op>
__device__ inline float group_reduce(float value, Op op) {
  if constexpr (THREADS <= 32) {
    return warp_reduce<THREADS>(value, op);
  } else {
    constexpr int WARPS = THREADS / 32;
    __shared__ float of_warp[32];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    value = warp_reduce(value, op);
    if (lane == 0) of_warp[warp] = value;
    __syncthreads();
    return warp_reduce<WARPS>(of_warp[warp / WARPS * WARPS + lane % WARPS], op);
  }
}

}  // namespace isokern
