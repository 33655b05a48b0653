// A row of a matrix, read once and held in the registers of a group of threads. Whatever is then computed
// from it, in however many passes, costs no more memory traffic than a copy.
#pragma once
#include "pack.cuh"
#include "reduce.cuh"

namespace isokern {

/// Each group of THREADS threads takes one row of an M x N matrix. Neighbouring threads hold neighbouring
/// packs, so every access is coalesced. The row stays in its own dtype, which for bf16 halves the registers.
template <typename T, long long M, int N, int THREADS, int BLOCK>
class Row {
 public:
  static constexpr int WIDTH = pack_width<T>(N);

  /// All the loads are issued before any is used.
  __device__ explicit Row(const T* matrix) {
    each_pack([&](int k, int column) { packs_[k] = load_once<WIDTH>(matrix + start() + column); });
  }

  /// The sum of `term(x)` over the row's elements. See group_reduce() for STEP.
  template <int STEP = 0, typename Term>
  __device__ float sum(Term term) {
    float own = 0;
    each_pack([&](int k, int) {
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) own += term(packs_[k][i]);
    });
    forget();
    return group_reduce<THREADS, STEP>(own, Sum{});
  }

  template <int STEP = 0>
  __device__ float maximum() {
    float own = -INFINITY;
    each_pack([&](int k, int) { own = fmaxf(own, pack_maximum(packs_[k])); });
    forget();
    return group_reduce<THREADS, STEP>(own, Max{});
  }

  /// Writes `value(x, v...)` in the place of each element x, with v that column's element of each vector.
  template <typename Value, typename... Vectors>
  __device__ void store(T* matrix, Value value, const Vectors*... vectors) const {
    each_pack([&](int k, int column) {
      store_mapped(matrix + start() + column, value, packs_[k], load_reused<WIDTH>(vectors + column)...);
    });
  }

 private:
  static constexpr int ROWS = BLOCK / THREADS;
  static constexpr int PACKS = (N / WIDTH + THREADS - 1) / THREADS;

  __device__ static long long index() { return blockIdx.x * (long long)ROWS + threadIdx.x / THREADS; }
  __device__ static long long start() { return index() * N; }

  template <typename Value, typename... Packs>
  __device__ static void store_mapped(T* to, Value value, const Packs&... packs) {
    store_pack<WIDTH>(to, [&](int i) { return value(packs[i]...); });
  }

  template <typename Visit>
  __device__ static void each_pack(Visit visit) {
    // Where the sizes divide evenly, both tests vanish at compile time.
    if (M % ROWS != 0 && index() >= M) return;
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int column = (k * THREADS + threadIdx.x % THREADS) * WIDTH;
      if ((k + 1) * THREADS * WIDTH <= N || column < N) visit(k, column);
    }
  }

  /// Keeps the compiler from carrying the f32 values of one pass over to the next, in twice the registers.
  __device__ void forget() {
#ifndef ISOKERN_HOST
    if constexpr (sizeof(packs_[0]) % 4 == 0) {
      unsigned words[sizeof packs_ / 4];
      memcpy(words, packs_, sizeof packs_);
#pragma unroll
      for (unsigned& word : words) asm volatile("" : "+r"(word));
      memcpy(packs_, words, sizeof packs_);
    }
#endif
  }

  Pack<T, WIDTH> packs_[PACKS];
};

}  // namespace isokern
