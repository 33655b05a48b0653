// Shared memory as more registers. Each thread has slots of its own, which it fills by asynchronous copies
// and alone reads, so they need no barrier.
#pragma once
#include "async_copy.cuh"
#include "pack.cuh"

namespace isokern {

/// Evict-first loads keep a kernel's output in L2. For these long-lived blocks that paid on an H200 with 33
/// MB written, and cost a twentieth with 130 MB.
constexpr long long kOutputThatStaysBytes = 40'000'000;

/// COUNT packs for each of BLOCK threads. Neighbouring threads' packs are neighbours, in different banks.
/// What is read only ONCE leaves L2 first.
template <typename T, int WIDTH, int BLOCK, int COUNT, bool ONCE>
class Slots {
 public:
  /// Takes its bytes from the start of `unused`.
  __device__ explicit Slots(char*& unused) : own_(reinterpret_cast<Pack<T, WIDTH>*>(unused) + threadIdx.x) {
    unused += COUNT * BLOCK * sizeof *own_;
  }

  /// Starts to fill a slot from `array + offset`, or with zeros unless `inside`. See commit_copies().
  __device__ void fetch(int slot, const T* array, long long offset, bool inside) const {
    if constexpr (sizeof *own_ >= 4) {
      copy_async<sizeof *own_, ONCE>(own_ + slot * BLOCK, array + (inside ? offset : 0), inside);
    } else {
      own_[slot * BLOCK] = inside ? load_once<WIDTH>(array + offset) : Pack<T, WIDTH>{};
    }
  }

  __device__ Pack<T, WIDTH> operator[](int slot) const { return own_[slot * BLOCK]; }

 private:
  Pack<T, WIDTH>* own_;
};

}  // namespace isokern
