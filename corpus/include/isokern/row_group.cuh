// The threads that share a row of a matrix, and their reductions.
#pragma once
#include "cluster_reduce.cuh"

namespace isokern {

/// Each group of THREADS threads takes one of M rows. A group is part of a block, a block, or a cluster of
/// blocks: launch `grid=cdiv(M * THREADS, BLOCK), block=BLOCK, cluster=cdiv(THREADS, BLOCK)`.
template <long long M, int THREADS, int BLOCK>
struct RowGroup {
  static constexpr int ROWS = THREADS < BLOCK ? BLOCK / THREADS : 1;
  static constexpr int BLOCKS = THREADS > BLOCK ? THREADS / BLOCK : 1;
  static_assert(ROWS * THREADS == BLOCKS * BLOCK);

  __device__ static long long index() {
    return ROWS == 1 ? blockIdx.x / BLOCKS : blockIdx.x * (long long)ROWS + threadIdx.x / THREADS;
  }
  __device__ static int lane() {
    return ROWS == 1 ? blockIdx.x % BLOCKS * BLOCK + threadIdx.x : threadIdx.x % THREADS;
  }
  /// The last block may have groups to spare. They touch no memory, but they do take part in reductions.
  __device__ static bool exists() { return M % ROWS == 0 || index() < M; }

  /// The row's element of a tensor that has one for each row.
  template <typename T>
  __device__ static T load_scalar(const T* of_row) {
    return exists() ? of_row[index()] : T();
  }
  template <typename T>
  __device__ static void store_scalar(T* of_row, T value) {
    if (exists() && lane() == 0) of_row[index()] = value;
  }

  /// Once, before any reduce().
  __device__ static void prepare() {
    if constexpr (BLOCKS > 1) prepare_cluster_reductions();
  }

  /// A kernel numbers its reductions 0, 1 and so on with STEP.
  template <int STEP = 0, typename Value, typename Op>
  __device__ static Value reduce(Value own, Op op) {
    if constexpr (BLOCKS > 1) {
      return cluster_reduce<BLOCK, BLOCKS, STEP>(own, op);
    } else {
      return group_reduce<THREADS, STEP>(own, op);
    }
  }
};

}  // namespace isokern
