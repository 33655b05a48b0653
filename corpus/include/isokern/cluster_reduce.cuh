// Reductions over all the threads of a cluster of blocks. Each warp sends its value straight to every block's
// shared memory, where an Mbarrier counts the bytes. cluster_sync() would also do, but it is a fence, and
// waits for the thread's other accesses too.
#pragma once
#include "cluster.cuh"
#include "mbarrier.cuh"
#include "reduce.cuh"

namespace isokern {

constexpr int kClusterReductions = 2;

namespace detail {
__device__ inline Mbarrier& reduction_barrier(int step) {
  __shared__ Mbarrier barriers[kClusterReductions];
  return barriers[step];
}

/// Writes to the counterpart of `slot` in a block of the cluster, and counts the bytes at its barrier.
template <typename T>
__device__ inline void send(T value, T* slot, Mbarrier& barrier, int rank) {
#ifdef ISOKERN_HOST
  *in_block(slot, rank) = value;
  in_block(&barrier, rank)->deliver(sizeof value);
#else
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned i = 0; i < sizeof(T) / 4; ++i) {
    asm volatile(
        "{ .reg .b32 to, bar; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 bar, %2, %3;"
        "  st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %1, [bar]; }" ::"r"(
            shared_address(slot) + 4 * i),
        "r"(words[i]), "r"(shared_address(&barrier)), "r"(rank)
        : "memory");
  }
#endif
}
}  // namespace detail

/// Every thread calls it once, early, so that the blocks have met by the time of the first reduction. It
/// arrives at the cluster's barrier, which is then taken until STEP 0.
__device__ inline void prepare_cluster_reductions() {
  if (threadIdx.x < kClusterReductions) {
    detail::reduction_barrier(threadIdx.x).init(1);
    publish_barriers();
  }
  cluster_arrive_relaxed();
}

/// Over a cluster of BLOCKS blocks of BLOCK threads, all of which must call it: once with STEP 0, and then
/// perhaps once with STEP 1. A block may end as soon as it has its result.
template <int BLOCK, int BLOCKS, int STEP = 0, typename T, typename Op>
__device__ inline T cluster_reduce(T value, Op op) {
  static_assert(STEP < kClusterReductions);
  constexpr int WARPS = BLOCK / 32;
  __shared__ __align__(16) T of_warp[BLOCKS * WARPS];
  Mbarrier& barrier = detail::reduction_barrier(STEP);
  const int warp = cluster_rank() * WARPS + threadIdx.x / 32, lane = threadIdx.x % 32;

  value = warp_reduce(value, op);
  if (STEP == 0) cluster_wait();
  if (threadIdx.x == 0) barrier.arrive_expecting(sizeof of_warp);
  if (lane < BLOCKS) detail::send(value, of_warp + warp, barrier, lane);
#ifdef ISOKERN_HOST
  cluster_sync();  // There a block that spins would never let the others run.
#endif
  barrier.wait(0);
  return shared_reduce<BLOCKS * WARPS>(of_warp, op);
}

}  // namespace isokern
