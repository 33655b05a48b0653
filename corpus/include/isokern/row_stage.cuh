// Short rows of an odd length. Each would begin and end within a pack, but a block's rows together are one
// aligned run. So that moves in whole packs, and the threads take their elements from shared memory.
#pragma once
#include "ragged.cuh"

namespace isokern {

/// Whether a block's rows are whole packs together, and leave shared memory for other blocks.
__host__ __device__ constexpr bool can_stage(long long length, int rows) {
  return rows > 0 && rows % 8 == 0 && rows * length <= 6144;
}

/// The block's ROWS rows of an M x N matrix. The whole block must call each function.
template <typename T, long long M, int N, int ROWS, int BLOCK>
class RowStage {
 public:
  __device__ static T* row(int index) {
    __shared__ __align__(16) T rows[ROWS * N];
    return rows + index * N;
  }

  /// BYTES is as for load_streamed().
  template <long long BYTES>
  __device__ static void fill(const T* matrix) {
    Pack<T, WIDTH> packs[PACKS];
    each_pack([&](int k, int at) { packs[k] = load_up_to_end<WIDTH, M * N, BYTES>(matrix, start() + at); });
    __syncthreads();  // Some may still be reading what it held before.
    each_pack([&](int k, int at) { write_pack(row(0) + at, packs[k]); });
    __syncthreads();
  }

  /// Follows the threads' writes to their rows.
  __device__ static void drain(T* matrix) {
    __syncthreads();
    each_pack(
        [&](int, int at) { write_up_to_end<M * N>(matrix, start() + at, get_shared<WIDTH>(row(0) + at)); });
    __syncthreads();
  }

 private:
  static_assert(ROWS % 8 == 0, "a block's rows must be whole packs");
  static constexpr int WIDTH = sizeof(T) == 4 ? 4 : 8;
  static constexpr int PACKS = (ROWS * N / WIDTH + BLOCK - 1) / BLOCK;

  __device__ static long long start() { return blockIdx.x * (long long)(ROWS * N); }

  template <typename Visit>
  __device__ static void each_pack(Visit visit) {
    const int count = M % ROWS == 0 ? ROWS * N : min(M * N - start(), (long long)ROWS * N);
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int at = (k * BLOCK + threadIdx.x) * WIDTH;
      if (at < count) visit(k, at);
    }
  }
};

}  // namespace isokern
