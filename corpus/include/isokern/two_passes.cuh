// Two passes over a pair of tensors with a reduction between them, as in a batch norm's backward pass. What
// fits in registers and shared memory is read only once. The rest is read again in the opposite order, so
// that the second pass starts with what L2 has seen last.
#pragma once
#include "row.cuh"
#include "shared.cuh"
#include "slots.cuh"

namespace isokern {

/// What TwoPasses does with packs that may reach past the elements that it is for. These never do.
struct WholePacks {
  /// The pack of a step, with zeros for any elements that are not its own.
  template <typename Packed>
  __device__ const Packed& clipped(int /*step*/, const Packed& pack) const {
    return pack;
  }

  template <typename T, typename Packed>
  __device__ void write(int /*step*/, T* to, const Packed& pack) const {
    write_pack(to, pack);
  }
};

/// Each thread has STEPS pairs of packs; `where(step)` is their offset, or negative if there are none. The
/// first HELD stay in registers, and the last STASHED in 2 * STASHED packs a thread of dynamic shared memory.
/// Those between pass through the same registers, HELD at a time. With ONCE, L2 drops first what will not be
/// read again.
template <typename T, int WIDTH, int BLOCK, int STEPS, int HELD, int STASHED, bool ONCE = false>
class TwoPasses {
 public:
  using Packed = Pack<T, WIDTH>;

  __device__ TwoPasses(const T* a, const T* b, char* unused = dynamic_shared<char>())
      : a_(a), b_(b), stashed_a_(unused), stashed_b_(unused) {}

  /// Calls `use(a, b)` for every step, with zeros where there are no packs.
  template <typename Where, typename Use, typename Ends = WholePacks>
  __device__ void first(Where where, Use use, Ends ends = {}) {
    const auto use_own = [&](int step, const Packed& a, const Packed& b) {
      use(ends.clipped(step, a), ends.clipped(step, b));
    };
#pragma unroll
    for (int slot = 0; slot < STASHED; ++slot) {
      const int offset = where(STREAMED + slot);
      stashed_a_.fetch(slot, a_, offset, offset >= 0);
      stashed_b_.fetch(slot, b_, offset, offset >= 0);
    }
    commit_copies();
#pragma unroll 1
    for (int batch = BATCHES - 1; batch >= 0; --batch) {
      hold<(BATCHES == 1)>(batch, where);
#pragma unroll
      for (int k = 0; k < HELD; ++k) use_own(batch * HELD + k, held_a_[k], held_b_[k]);
    }
    if constexpr (BATCHES == 1) repack(held_a_), repack(held_b_);
    wait_for_copies();
#pragma unroll
    for (int slot = 0; slot < STASHED; ++slot) use_own(STREAMED + slot, stashed_a_[slot], stashed_b_[slot]);
  }

  /// In the place of first(), where an earlier launch has made that pass and nothing is stashed.
  template <typename Where>
  __device__ void resume(Where where) {
    hold<false>(0, where);
  }

  /// Stores `value(i, a, b)` in the place of element i of each pair.
  template <typename Where, typename Value, typename Ends = WholePacks>
  __device__ void second(T* out, Where where, Value value, Ends ends = {}) {
    const auto store = [&](int step, int offset, const Packed& a, const Packed& b) {
      if (offset >= 0)
        ends.write(step, out + offset, make_pack<T, WIDTH>([&](int i) { return value(i, a[i], b[i]); }));
    };
#pragma unroll 1
    for (int batch = 0; batch < BATCHES; ++batch) {
      if (batch > 0) hold<true>(batch, where);
#pragma unroll
      for (int k = 0; k < HELD; ++k)
        store(batch * HELD + k, streamed(batch, k, where), held_a_[k], held_b_[k]);
    }
#pragma unroll 2
    for (int slot = 0; slot < STASHED; ++slot)
      store(STREAMED + slot, where(STREAMED + slot), stashed_a_[slot], stashed_b_[slot]);
  }

 private:
  static constexpr int STREAMED = STEPS - STASHED, BATCHES = (STREAMED + HELD - 1) / HELD;

  template <typename Where>
  __device__ static int streamed(int batch, int k, Where where) {
    return STREAMED % HELD == 0 || batch * HELD + k < STREAMED ? where(batch * HELD + k) : -1;
  }

  /// keep_packed() for ptxas, which sees through it: the words are changed by a zero that is not known early.
  __device__ static void repack(Packed (&packs)[HELD]) {
#ifndef ISOKERN_HOST
    if constexpr (sizeof(T) < 4 && sizeof(Packed) % 4 == 0) {
      unsigned words[sizeof packs / 4], shared_bytes;
      asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
      memcpy(words, packs, sizeof packs);
#pragma unroll
      for (unsigned& word : words) word += shared_bytes >> 31;
      memcpy(packs, words, sizeof packs);
    }
#endif
  }

  template <bool LAST_USE, typename Where>
  __device__ void hold(int batch, Where where) {
#pragma unroll
    for (int k = 0; k < HELD; ++k) {
      const int offset = streamed(batch, k, where);
      held_a_[k] = held_b_[k] = {};
      if (offset < 0) continue;
      held_a_[k] = ONCE && LAST_USE ? load_once<WIDTH>(a_ + offset) : load_reused<WIDTH>(a_ + offset);
      held_b_[k] = ONCE && LAST_USE ? load_once<WIDTH>(b_ + offset) : load_reused<WIDTH>(b_ + offset);
    }
    issue_loads();
  }

  const T *a_, *b_;
  Packed held_a_[HELD], held_b_[HELD];
  Slots<T, WIDTH, BLOCK, STASHED, ONCE> stashed_a_, stashed_b_;
};

}  // namespace isokern
