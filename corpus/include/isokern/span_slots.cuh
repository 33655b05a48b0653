// Shared memory for spans of an array that begin at any element. An asynchronous copy must be aligned, so the
// block together copies the 16-byte packs that cover a span, and its threads read them after a barrier.
#pragma once
#include "async_copy.cuh"

namespace isokern {

/// COUNT slots for up to LENGTH elements of an array of TOTAL. Each takes at most 32 bytes more than those.
/// What is read only ONCE leaves L2 first.
template <typename T, long long TOTAL, int LENGTH, int BLOCK, int COUNT, bool ONCE>
class SpanSlots {
 public:
  /// Takes its bytes from the start of `unused`.
  __device__ explicit SpanSlots(char*& unused) : slots_(reinterpret_cast<T*>(unused)) {
    unused += COUNT * PACKS * 16;
  }

  /// The whole block starts to fill a slot with the elements from `first` to `end`. See commit_copies().
  __device__ void fetch(int slot, const T* array, long long first, long long end) const {
#pragma unroll
    for (int k = 0; k * BLOCK < PACKS; ++k) {
      const int pack = k * BLOCK + threadIdx.x;
      const long long at = (first / WIDTH + pack) * WIDTH;
      if (at >= end) continue;
      T* const to = slots_ + (slot * PACKS + pack) * WIDTH;
      if (TOTAL % WIDTH == 0 || at + WIDTH <= TOTAL) {
        copy_async<16, ONCE>(to, array + at);
      } else {
        for (int i = 0; i < TOTAL % WIDTH; ++i) to[i] = array[at + i];
      }
    }
  }

  /// Where the span that was fetched from `first` begins.
  __device__ const T* span(int slot, long long first) const {
    return slots_ + slot * PACKS * WIDTH + unsigned(first) % WIDTH;
  }

 private:
  static constexpr int WIDTH = 16 / sizeof(T);
  static constexpr int PACKS = (LENGTH + 2 * (WIDTH - 1)) / WIDTH;

  T* slots_;
};

}  // namespace isokern
