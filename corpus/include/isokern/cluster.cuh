// For `launch(..., cluster=N)`: blocks that run at the same time, can wait for one another, and reach one
// another's shared memory. That memory exists only from a block's start to its end, so a barrier must come
// before the first access to it, and its block must not end before the last.
#pragma once

namespace isokern {

__device__ inline int cluster_rank() {
#ifdef ISOKERN_HOST
  return isokern_host::runtime->cluster_rank;
#else
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
#endif
}

/// The first half of a barrier of all the cluster's threads. It publishes this thread's writes, and does not
/// wait.
__device__ inline void cluster_arrive() {
#ifdef ISOKERN_HOST
  isokern_host::runtime->cluster_arrive();
#else
  asm volatile("barrier.cluster.arrive;" ::: "memory");
#endif
}

/// The same, cheaper, for a barrier that only says "I have started" or "I have read": it publishes nothing.
__device__ inline void cluster_arrive_relaxed() {
#ifdef ISOKERN_HOST
  cluster_arrive();
#else
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}

/// The second half: until every thread has arrived or ended.
__device__ inline void cluster_wait() {
#ifdef ISOKERN_HOST
  isokern_host::runtime->cluster_wait();
#else
  asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

__device__ inline void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

/// The place in another block's shared memory that `own` is in this one's.
template <typename T>
__device__ inline T* in_block(T* own, int rank) {
#ifdef ISOKERN_HOST
  return (T*)isokern_host::runtime->in_block(own, rank);
#else
  T* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(rank));
  return theirs;
#endif
}

}  // namespace isokern
