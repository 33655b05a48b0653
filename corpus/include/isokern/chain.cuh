// Loads for a chain of launches with `overlap=True`, each of which starts before its input is written.
#pragma once
#include "overlap.cuh"
#include "pack.cuh"

namespace isokern {

/// For what an earlier launch wrote. load_reused() promises that the data never changes, which would let the
/// compiler move the load above wait_for_previous().
template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> load_written(const T* from) {
  return detail::load_words<Pack<T, WIDTH>, detail::Caching::plain>(from);
}

/// The grid's warps together ask L2 for an aligned run of bytes, and do not wait. Nothing, before Hopper.
__device__ inline void prefetch_run(const void* start, int bytes) {
#if __CUDA_ARCH__ >= 900
  constexpr int kPiece = 4096;
  const int blocks = gridDim.x * gridDim.y, block = blockIdx.y * gridDim.x + blockIdx.x;
  if (threadIdx.x % 32 != 0) return;
  for (int at = (threadIdx.x / 32 * blocks + block) * kPiece; at + 16 <= bytes;
       at += blockDim.x / 32 * blocks * kPiece) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(static_cast<const char*>(start) + at),
                 "r"(min(kPiece, (bytes - at) & -16)));
  }
#endif
}

}  // namespace isokern
