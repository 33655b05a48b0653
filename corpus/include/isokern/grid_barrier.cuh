// A barrier for a whole grid, all of whose blocks must be resident at once. It has no host twin.
#pragma once

namespace isokern {

/// Declare it `__device__`. Each use adds 2^31 to its word in all, so it is never reset: it is over when the
/// top bit flips.
class GridBarrier {
 public:
  /// What any block wrote before it, all can read after it. After some seconds it ends the kernel.
  __device__ void sync() {
    __syncthreads();
    if (threadIdx.x == 0) {
      const unsigned others = gridDim.x * gridDim.y * gridDim.z - 1;
      const bool is_first = blockIdx.x == 0 && blockIdx.y == 0 && blockIdx.z == 0;
      const unsigned before = arrive(is_first ? kTopBit - others : 1);
      for (const long long start = clock64(); ((look() ^ before) & kTopBit) == 0;) {
        if (clock64() - start > kPatienceCycles) __trap();
      }
    }
    __syncthreads();
  }

 private:
  static constexpr unsigned kTopBit = 1u << 31;
  static constexpr long long kPatienceCycles = 1LL << 33;

  __device__ unsigned arrive(unsigned amount) {
    unsigned before;
    asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(&word_), "r"(amount)
                 : "memory");
    return before;
  }

  __device__ unsigned look() const {
    unsigned now;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(&word_) : "memory");
    return now;
  }

  unsigned word_;
};

}  // namespace isokern
