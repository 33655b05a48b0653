// The tensor memory accelerator: one thread has a whole box of a matrix moved between global and shared
// memory. What lies outside the matrix is loaded as zeros and is not stored. Needs sm_90, and has no host
// twin.
#pragma once
#include "mbarrier.cuh"

namespace isokern {

/// What a plan's `tma(...)` makes of a matrix. It is passed as a `const __grid_constant__ TensorMap`.
struct alignas(64) TensorMap {
  unsigned long long opaque[16];

  /// Fetches the map itself, which the first copy would otherwise wait for.
  __device__ void prefetch() const { asm volatile("prefetch.tensormap [%0];" ::"l"(this) : "memory"); }

  /// Asks L2 for the box with this corner.
  __device__ void prefetch(int row, int column) const {
    asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %2}];" ::"l"(this), "r"(column),
                 "r"(row)
                 : "memory");
  }

  /// All the box's bytes count at `landed`, the zeros too.
  __device__ void load(void* to, int row, int column, Mbarrier& landed) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
        "[%4];" ::"r"(shared_address(to)),
        "l"(this), "r"(column), "r"(row), "r"(shared_address(&landed))
        : "memory");
  }

  /// Reads the box once, for each block of the cluster whose bit is set in `blocks`. Each gets it at its own
  /// `to`, and counts it at its own `landed`.
  __device__ void multicast(void* to, int row, int column, Mbarrier& landed, unsigned short blocks) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
        "l"(this), "r"(column), "r"(row), "r"(shared_address(&landed)), "h"(blocks)
        : "memory");
  }

  /// Those who wrote `from` must have called fence_for_engines().
  __device__ void store(const void* from, int row, int column) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
        "cp.async.bulk.commit_group;" ::"l"(this),
        "r"(column), "r"(row), "r"(shared_address(from))
        : "memory");
  }
};

/// One matrix of a map of three dimensions, with the same loads and stores. A box that passes its last row
/// meets zeros, and not the next matrix.
struct MatrixOf {
  const TensorMap& map;
  int matrix;

  __device__ void load(void* to, int row, int column, Mbarrier& landed) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, "
        "%4}], "
        "[%5];" ::"r"(shared_address(to)),
        "l"(&map), "r"(column), "r"(row), "r"(matrix), "r"(shared_address(&landed))
        : "memory");
  }

  __device__ void store(const void* from, int row, int column) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
        "cp.async.bulk.commit_group;" ::"l"(&map),
        "r"(column), "r"(row), "r"(matrix), "r"(shared_address(from))
        : "memory");
  }
};

/// A run of bytes needs no map. Its ends are aligned to 16.
__device__ inline void load_bytes(void* to, const void* from, int bytes, Mbarrier& landed) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&landed))
      : "memory");
}

/// The warp's number in the block, in a form that the compiler knows to be the same in every lane.
__device__ inline int uniform_warp() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

/// Orders this thread's ordinary accesses to shared memory before later ones by the copy engine or by wgmma.
__device__ inline void fence_for_engines() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// True in one lane of a converged warp, always the same. Unlike a test of the lane's number, it tells the
/// compiler that a copy's operands are uniform.
__device__ inline bool elected() {
  int chosen;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(chosen));
  return chosen;
}

/// Waits until all of this thread's stores but the newest PENDING have read their shared memory.
template <int PENDING = 0>
__device__ inline void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

}  // namespace isokern
