// One thread has the copy engine move a whole run of bytes into shared memory. Needs sm_90.
#pragma once
#include "mbarrier.cuh"

namespace isokern {

/// Both addresses and the size are multiples of 16. The bytes count at `landed`, where some thread announces
/// them with arrive_expecting(). If they are read only ONCE, L2 drops them first.
template <bool ONCE = false>
__device__ inline void copy_bulk(void* to, const void* from, int bytes, Mbarrier& landed) {
#ifdef ISOKERN_HOST
  assert(bytes % 16 == 0);
  for (int i = 0; i < bytes / 16; ++i) static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
  landed.deliver(bytes);
#else
  if constexpr (ONCE) {
    asm volatile(
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
        "  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
        "  [%0], [%1], %2, [%3], policy; }" ::"r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(&landed))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(&landed))
        : "memory");
  }
#endif
}

#ifndef ISOKERN_HOST
/// Writes to the counterpart of `to` in a block of the cluster, and counts the 16 bytes at that of `landed`.
__device__ inline void send_to_block(int rank, float4* to, float4 value, Mbarrier& landed) {
  asm volatile(
      "{ .reg .b32 to, landed; mapa.shared::cluster.u32 to, %0, %2; mapa.shared::cluster.u32 landed, %1, %2;"
      "  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, [landed]; "
      "}" ::"r"(shared_address(to)),
      "r"(shared_address(&landed)), "r"(rank), "f"(value.x), "f"(value.y), "f"(value.z), "f"(value.w)
      : "memory");
}
#endif

/// Orders this thread's ordinary accesses to shared memory before later ones by the copy engine or by wgmma.
__device__ inline void fence_for_engines() {
#ifndef ISOKERN_HOST
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

}  // namespace isokern
