// A barrier in shared memory that counts the bytes of bulk copies as well as threads, and at which arriving
// and waiting are separate. Needs sm_90.
#pragma once
#include "async_copy.cuh"

namespace isokern {

/// A phase ends once the given number of arrivals and all the bytes that they announced have come. The next
/// then begins.
class alignas(8) Mbarrier {
 public:
#ifdef ISOKERN_HOST
  void init(int arrivals) { bytes_ = 0, arrivals_ = missing_ = arrivals, parity_ = 0; }
  void arrive() { arrive_expecting(0); }
  void arrive_expecting(int bytes) { --missing_, deliver(-bytes); }
  void deliver(int bytes) {
    bytes_ -= bytes;
    if (missing_ == 0 && bytes_ == 0) missing_ = arrivals_, parity_ ^= 1;
  }
#else
  /// Before any use come publish_barriers() in this thread, and a barrier of the block or the cluster.
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }

  /// Arrives at this barrier's counterpart in a block of the cluster.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(shared_address(this)),
        "r"(rank)
        : "memory");
  }
#endif

  /// Waits for the end of a phase, counted from 0. Only its parity is looked at, so it must be the current
  /// phase or the one before, and phase -1 is over from the start. After some seconds it ends the kernel with
  /// a write to address 0.
  __device__ void wait(int phase) {
#ifdef ISOKERN_HOST
    for (const long long start = clock64(); parity_ == (phase & 1); __nanosleep(0)) {
      if (clock64() - start > kPatienceCycles) __trap();
    }
#else
    // Not `trap`: with one in the kernel, ptxas leaves unused the registers that setmaxnreg grants.
    asm volatile(
        "{ .reg .pred over, late; .reg .u64 now, limit;\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "  @over bra DONE;\n"
        "  mov.u64 limit, %%clock64; add.u64 limit, limit, %2;\n"
        "AGAIN:\n"
        "  mov.u64 now, %%clock64; setp.gt.u64 late, now, limit;\n"
        "  @late st.volatile.global.u32 [%3], 0;\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "  @!over bra AGAIN;\n"
        "DONE: }" ::"r"(shared_address(this)),
        "r"(phase & 1), "n"(kPatienceCycles), "l"(0LL)
        : "memory");
#endif
  }

 private:
  static constexpr long long kPatienceCycles = 1LL << 33;

#ifdef ISOKERN_HOST
  int bytes_;
  int arrivals_ : 15, missing_ : 15;
  unsigned parity_ : 1;
#else
  unsigned long long state_;
#endif
};

/// Lets the copy engine and the cluster's other blocks see the barriers that this thread has initialised.
__device__ inline void publish_barriers() {
#ifndef ISOKERN_HOST
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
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

}  // namespace isokern
