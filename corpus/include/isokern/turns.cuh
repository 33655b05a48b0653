// Warpgroups that start their products in turn, so that what one does between products falls on another's.
#pragma once

namespace isokern {

/// For the block's first COUNT warpgroups, each of which must take as many turns as the others. Warpgroup i
/// waits at the block's barrier i + 1. With a COUNT of 0 nobody waits.
template <int COUNT>
class Turns {
 public:
  __device__ explicit Turns(int warp) : own_(warp / 4) {
    if (own_ == COUNT - 1) pass();
  }

  __device__ void take() const {
    if constexpr (COUNT > 0) asm volatile("bar.sync %0, %1;" ::"r"(own_ + 1), "n"(kTwoWarpgroups) : "memory");
  }

  __device__ void pass() const {
    if constexpr (COUNT > 0)
      asm volatile("bar.arrive %0, %1;" ::"r"((own_ + 1) % COUNT + 1), "n"(kTwoWarpgroups) : "memory");
  }

  /// After the last turn, takes up the pass that is left over.
  __device__ void finish() const {
    if (own_ == 0) take();
  }

 private:
  static constexpr int kTwoWarpgroups = 256;
  int own_;
};

}  // namespace isokern
