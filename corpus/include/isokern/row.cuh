// A row of a matrix, read once and held in the registers of a group of threads. Whatever is then computed
// from it, in however many passes, costs no more memory traffic than a copy.
#pragma once
#include "inline.cuh"
#include "ragged.cuh"
#include "row_group.cuh"
#include "row_stage.cuh"
#include "welford.cuh"

namespace isokern {

/// Keeps the compiler from carrying the f32 values of one pass over to the next, in twice the registers.
template <typename T, int WIDTH, int PACKS>
__device__ inline void keep_packed(Pack<T, WIDTH> (&packs)[PACKS]) {
#ifndef ISOKERN_HOST
  if constexpr (sizeof(T) < 4 && sizeof(packs[0]) % 4 == 0) {
    unsigned words[sizeof packs / 4];
    memcpy(words, packs, sizeof packs);
#pragma unroll
    for (unsigned& word : words) asm volatile("" : "+r"(word));
    memcpy(packs, words, sizeof packs);
  }
#endif
}

/// Issues the loads that come before it here, without waiting for them. ptxas moves a load down to its first
/// use, as if it would hit the cache, but not past a branch. This one is never taken.
__device__ inline void issue_loads() {
#ifndef ISOKERN_HOST
  unsigned shared_bytes;
  asm volatile("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes) : : "memory");
  if (shared_bytes == ~0u) __trap();
#endif
}

/// The default. Packs that divide a row are worth halving for, but no more. A block of many rows then stages
/// them, and its threads hold single elements.
template <typename T>
__host__ __device__ constexpr int row_pack_width(long long length, int rows_of_block) {
  if (pack_width<T>(length) * sizeof(T) >= 8) return pack_width<T>(length);
  return can_stage(length, rows_of_block) ? 1 : 16 / sizeof(T);
}

/// A row of an M x N matrix. Neighbouring threads hold neighbouring packs, so every access is coalesced. The
/// row stays in its own dtype, which for bf16 halves the registers. BYTES is as for load_streamed().
/// Packs are aligned in the matrix. Where they do not divide N, a row's first and last reach into its
/// neighbours, whose elements count in no reduction and are not stored.
///
/// Where a function takes `others`, each is another Row of the same group or a pointer to a vector of N, and
/// the lambda gets that column's element of each after the row's own, all as floats.
template <typename T, long long M, int N, int THREADS, int BLOCK, long long BYTES = 2 * M * N * sizeof(T),
          int PACK_WIDTH = row_pack_width<T>(N, BLOCK / THREADS)>
class Row : public RowGroup<M, THREADS, BLOCK> {
  using Group = RowGroup<M, THREADS, BLOCK>;

 public:
  static constexpr int WIDTH = PACK_WIDTH;
  static constexpr bool RAGGED = N % WIDTH != 0;
  static constexpr bool STAGED = WIDTH == 1 && can_stage(N, Group::ROWS);
  static constexpr int PACKS = (packs_over(N, WIDTH) + THREADS - 1) / THREADS;
  template <typename U>
  using Like = Row<U, M, N, THREADS, BLOCK, BYTES, WIDTH>;

  /// All the loads are issued before any is used. This prepares the group, so further rows come from
  /// beside().
  __device__ explicit Row(const T* matrix) {
    load(matrix);
    Group::prepare();
  }

  /// The same row of another matrix.
  template <typename U>
  __device__ static Like<U> beside(const U* matrix) {
    Like<U> row;
    row.load(matrix);
    return row;
  }

  /// A vector of N that other groups read too, such as a weight or a row of a table.
  template <typename U>
  __device__ static Like<U> hold(const U* vector) {
    Like<U> row;
    each_pack([&](int k, int column) { row.packs_[k] = pack_of(vector, k, column); });
    return row;
  }

  /// Starts on a vector that is needed only after a reduction, where the first blocks would wait for DRAM a
  /// second time. With HOLD it goes to registers; without, only to L2, which leaves room for more rows.
  template <bool HOLD, typename U>
  __device__ static auto fetch(const U* vector) {
    if constexpr (HOLD && !STAGED) {
      return hold(vector);
    } else {
      prefetch_share(vector, N);
      return vector;
    }
  }

  /// The row of `value(x, others...)`, rounded to U.
  template <typename U, typename Value, typename... Others>
  __device__ Like<U> map(Value value, const Others&... others) const {
    Like<U> row;
    each_pack([&](int k, int column) {
      row.packs_[k] = make_pack<U, WIDTH>(zip(value, packs_[k], pack_of(others, k, column)...));
    });
    row.forget();
    return row;
  }

  /// Reduces `term(x, others...)` over the row with `op`, whose neutral value is `own`.
  template <int STEP = 0, typename Op, typename Term, typename... Others>
  __device__ float fold(float own, Op op, Term term, const Others&... others) {
    each_pack([&](int k, int column) {
      const auto terms = zip(term, packs_[k], pack_of(others, k, column)...);
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) {
        if (!RAGGED || is_inner(k) || unsigned(column + i) < N) own = op(own, terms(i));
      }
    });
    forget();
    return Group::template reduce<STEP>(own, op);
  }

  template <int STEP = 0, typename Term, typename... Others>
  __device__ float sum(Term term, const Others&... others) {
    return fold<STEP>(0, Sum{}, term, others...);
  }

  template <int STEP = 0>
  __device__ float maximum() {
    if constexpr (RAGGED) {
      return fold<STEP>(-INFINITY, Max{}, [](float v) { return v; });
    } else {
      float own = -INFINITY;
      each_pack([&](int k, int) { own = max_or_nan(own, pack_maximum(packs_[k])); });
      forget();
      return Group::template reduce<STEP>(own, Max{});
    }
  }

  struct Standardising {
    float mean, scale;
    __device__ float operator()(float v) const { return (v - mean) * scale; }
  };

  /// What gives the row mean 0 and variance 1; it takes STEPs 0 and 1. Neither way cancels as E[x²] - E[x]²
  /// does.
  __device__ Standardising standardising(float epsilon) {
    if constexpr (Group::BLOCKS > 1 && !RAGGED) {
      // Across a cluster, a second reduction costs more than the merging of moments does.
      const Moments all = Group::reduce(own_moments(), Merge{});
      return {all.mean, rsqrtf(all.squares * (1.0f / N) + epsilon)};
    } else {
      const float mean = sum<0>([](float v) { return v; }) * (1.0f / N);
      const float variance = sum<1>([&](float v) { return (v - mean) * (v - mean); }) * (1.0f / N);
      return {mean, rsqrtf(variance + epsilon)};
    }
  }

  /// Writes `value(x, others...)` in the place of each element x.
  template <typename U, typename Value, typename... Others>
  __device__ void store(U* matrix, Value value, const Others&... others) const {
    write_all(matrix, [&](int k, int column) {
      return make_pack<U, WIDTH>(zip(value, packs_[k], pack_of(others, k, column)...));
    });
  }

  __device__ void store(T* matrix) const {
    write_all(matrix, [&](int k, int) { return packs_[k]; });
  }

  /// Writes `value(i)` for each element of one of the packs that each_pack() visits.
  template <typename U, typename Value>
  __device__ static void store_at(U* matrix, int k, int column, Value value) {
    write(matrix, k, column, make_pack<U, WIDTH>(value));
  }

  /// Calls `visit(k, column)` for each of the thread's packs: `row[k]`, at `start() + column` in the matrix.
  template <typename Visit>
  __device__ ISOKERN_INLINE static void each_pack(Visit visit) {
    // Where the sizes divide evenly, both tests vanish at compile time.
    if (!Group::exists()) return;
    const int lead = RAGGED ? unsigned(start()) % WIDTH : 0;
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int column = (k * THREADS + Group::lane()) * WIDTH - lead;
      if ((k + 1) * THREADS * WIDTH <= N || column < N) visit(k, column);
    }
  }
  __device__ const Pack<T, WIDTH>& operator[](int k) const { return packs_[k]; }
  __device__ static long long start() { return Group::index() * N; }

  /// See keep_packed(). A reduction does this for its own row, but not for the others.
  __device__ void forget() { keep_packed(packs_); }

 private:
  template <typename, long long, int, int, int, long long, int>
  friend class Row;

  Row() = default;

  /// Whether every thread's k-th pack lies within the row, with a pack to spare.
  __device__ static constexpr bool is_inner(int k) { return k > 0 && ((k + 1) * THREADS + 1) * WIDTH <= N; }

  template <typename U>
  using Stage = RowStage<U, M, N, Group::ROWS, BLOCK>;

  __device__ ISOKERN_INLINE void load(const T* matrix) {
    if constexpr (STAGED) Stage<T>::template fill<BYTES>(matrix);
    each_pack([&](int k, int column) {
      if constexpr (STAGED) {
        packs_[k] = get_shared<WIDTH>(Stage<T>::row(threadIdx.x / THREADS) + column);
      } else if (!RAGGED || is_inner(k)) {
        packs_[k] = load_streamed<WIDTH, BYTES>(matrix + start() + column);
      } else {
        packs_[k] = load_up_to_end<WIDTH, M * N, BYTES>(matrix, start() + column);
      }
    });
    if constexpr (RAGGED) issue_loads();  // before those of the vectors, whose shifts wait for them
  }

  /// Writes `pack(k, column)` in the place of each of the thread's packs.
  template <typename U, typename Packed>
  __device__ ISOKERN_INLINE static void write_all(U* matrix, Packed pack) {
    if constexpr (STAGED) {
      U* const row = Stage<U>::row(threadIdx.x / THREADS);
      each_pack([&](int k, int column) { write_pack(row + column, pack(k, column)); });
      Stage<U>::drain(matrix);
    } else {
      each_pack([&](int k, int column) { write(matrix, k, column, pack(k, column)); });
    }
  }

  template <typename U>
  __device__ static void write(U* matrix, int k, int column, const Pack<U, WIDTH>& pack) {
    if (is_inner(k)) return write_pack(matrix + start() + column, pack);
    write_within<N>(matrix + start(), column, pack);
  }

  __device__ Moments own_moments() {
    ShiftedSums sums{0};
    float count = 0;
    each_pack([&](int k, int) {
      if (k == 0) sums.pivot = pivot_of(packs_[0]);
      count += WIDTH;
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) sums.add(packs_[k][i]);
    });
    forget();
    return sums.moments(count);
  }

  template <typename U>
  __device__ static Pack<U, WIDTH> pack_of(const U* vector, int k, int column) {
    if constexpr (RAGGED) {
      return load_or_gather<U, WIDTH>(
          is_inner(k) || (column >= 0 && column + 2 * WIDTH <= N),
          [&] { return load_unaligned<WIDTH>(vector + column); },
          [&](int i) { return vector[min(max(column + i, 0), N - 1)]; });
    } else {
      return load_reused<WIDTH>(vector + column);
    }
  }
  template <typename U>
  __device__ static Pack<U, WIDTH> pack_of(const Like<U>& row, int k, int) {
    return row[k];
  }

  template <typename Value, typename... Packs>
  __device__ static auto zip(Value value, Packs... packs) {
    return [=](int i) { return value(packs[i]...); };
  }

  Pack<T, WIDTH> packs_[PACKS];
};

}  // namespace isokern
