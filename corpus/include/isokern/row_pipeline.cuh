// For kernels that sum both along the rows and down the columns, as a norm's backward pass does. A thread
// keeps the same columns for a whole chunk of rows, so their sums stay in its registers. Few, long-lived
// blocks leave few partial sums, but each row then stalls a whole block at a barrier; so the rows to come are
// already on their way into shared memory.
#pragma once
#include "column.cuh"
#include "reduce.cuh"
#include "shared.cuh"
#include "slots.cuh"
#include "span_slots.cuh"

namespace isokern {

/// A block takes CHUNK rows of M x N. Each of its GROUPS groups of THREADS threads (a power of two, or whole
/// warps) works on ROWS of them in a step, OWN elements to a thread, in packs of WIDTH. Every queue needs
/// dynamic shared memory for STAGES * ROWS slots, each of OWN elements a thread and 32 bytes. What lies
/// outside the matrices reads as zero. WRITTEN is the bytes of the kernel's outputs.
template <int M, int N, int WIDTH, int OWN, int THREADS, int GROUPS, int CHUNK, int ROWS, int STAGES,
          long long WRITTEN>
class RowPipeline {
  static constexpr int BLOCK = GROUPS * THREADS;
  static constexpr int STEPS = (CHUNK + GROUPS * ROWS - 1) / (GROUPS * ROWS);

  static constexpr int PACKS = OWN / WIDTH;
  static constexpr int LANES = THREADS < 32 ? THREADS : 32;
  static constexpr bool ONCE = WRITTEN <= kOutputThatStaysBytes;

 public:
  /// A thread's elements of one row.
  template <typename T>
  struct Share {
    Pack<T, WIDTH> packs[PACKS];
    __device__ float operator[](int i) const { return packs[i / WIDTH][i % WIDTH]; }
  };

  /// Each thread fetches its own packs.
  template <typename T>
  struct Queue {
    static constexpr bool IS_SHARED = false;
    const T* matrix;
    Slots<T, WIDTH, BLOCK, STAGES * ROWS * PACKS, ONCE> slots;

    __device__ Share<T> operator()(int step, int r) const {
      Share<T> share;
#pragma unroll
      for (int k = 0; k < PACKS; ++k) share.packs[k] = slots[slot(step, r) * PACKS + k];
      return share;
    }
    __device__ void fetch(int step, int r) const {
#pragma unroll
      for (int k = 0; k < PACKS; ++k)
        slots.fetch(slot(step, r) * PACKS + k, matrix, offset(step, r, k), inside(step, r, k));
    }
  };

  /// For packs of under 8 bytes. The groups' rows follow one another, and the block fetches them as one.
  template <typename T>
  struct SharedQueue {
    static constexpr bool IS_SHARED = true;
    const T* matrix;
    SpanSlots<T, 1LL * M * N, GROUPS * N, BLOCK, STAGES * ROWS, ONCE> slots;

    __device__ Share<T> operator()(int step, int r) const {
      const T* const own_row = slots.span(slot(step, r), 1LL * first_row(step, r) * N) + group() * N;
      Share<T> share;
#pragma unroll
      for (int k = 0; k < PACKS; ++k)
        share.packs[k] = inside(step, r, k) ? get_shared<WIDTH>(own_row + column(k)) : Pack<T, WIDTH>{};
      return share;
    }
    __device__ void fetch(int step, int r) const {
      const int first = first_row(step, r);
      slots.fetch(slot(step, r), matrix, 1LL * first * N, 1LL * min(first + GROUPS, end_of_chunk()) * N);
    }
  };

  /// Of a vector with one value for each row. One lane fetches it, and the whole warp must ask for it
  /// together: asynchronous copies from one address are served lane by lane, unlike loads.
  struct RowQueue {
    static constexpr bool IS_SHARED = false;
    const float* vector;
    Slots<float, 1, BLOCK, STAGES * ROWS, false> slots;

    __device__ float operator()(int step, int r) const {
      return __shfl_sync(~0u, slots[slot(step, r)][0], 0, LANES);
    }
    __device__ void fetch(int step, int r) const {
      if (threadIdx.x % LANES == 0) slots.fetch(slot(step, r), vector, row(step, r), inside(step, r, 0));
    }
  };

  template <typename T>
  __device__ auto queue(const T* matrix) {
    if constexpr (sizeof(Pack<T, WIDTH>) >= 8) {
      return Queue<T>{matrix, decltype(Queue<T>::slots)(unused_)};
    } else {
      return SharedQueue<T>{matrix, decltype(SharedQueue<T>::slots)(unused_)};
    }
  }

  __device__ RowQueue queue_per_row(const float* vector) {
    return {vector, decltype(RowQueue::slots)(unused_)};
  }

  /// The thread's share of a vector with one value for each column.
  template <typename T>
  __device__ static Share<T> load_columns(const T* vector) {
    Share<T> share;
#pragma unroll
    for (int k = 0; k < PACKS; ++k)
      share.packs[k] = has_pack(k) ? load_reused<WIDTH>(vector + column(k)) : Pack<T, WIDTH>{};
    return share;
  }

  /// Calls `work(step)` for each step, once the queues hold its rows.
  template <typename Work, typename... Queues>
  __device__ static void run(Work work, const Queues&... queues) {
    constexpr bool ANY_IS_SHARED = (Queues::IS_SHARED || ...);
#pragma unroll
    for (int step = 0; step < STAGES - 1; ++step) fetch(step, queues...);
    let_next_start();
#pragma unroll 1
    for (int step = 0; step < STEPS; ++step) {
      if (ANY_IS_SHARED) __syncthreads();  // Some may still be reading the last step's slots.
      fetch(step + STAGES - 1, queues...);
      wait_for_copies<STAGES - 1>();
      if (ANY_IS_SHARED) __syncthreads();
      work(step);
    }
  }

  /// Over the threads of a row. Steps take turns with two buffers, so one barrier is enough for each.
  template <typename Value>
  __device__ static Value sum_along(int step, const Value& own) {
    return step % 2 == 0 ? group_reduce<THREADS, 0>(own, Sum{}) : group_reduce<THREADS, 1>(own, Sum{});
  }

  template <typename T, typename Value>
  __device__ static void store(T* matrix, int step, int r, Value value) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      if (inside(step, r, k))
        store_pack<WIDTH>(matrix + offset(step, r, k), [&](int i) { return value(k * WIDTH + i); });
    }
  }

  /// Writes the block's row of each matrix of partial sums, as finish_columns() reads them.
  template <int COUNT>
  __device__ static void store_sums(float* partial, const float (&own)[COUNT][OWN]) {
#pragma unroll
    for (int turn = 0; turn < COUNT * PACKS; ++turn) {
      const int matrix = turn / PACKS;
      const int k = turn % PACKS;
      float* const sums = partial + (long long)(matrix * gridDim.x + blockIdx.x) * N;
      const auto pack = make_pack<float, WIDTH>([&](int i) { return own[matrix][k * WIDTH + i]; });
      if constexpr (GROUPS == 1) {
        if (has_pack(k)) write_pack(sums + column(k), pack);
      } else {
        __shared__ ColumnTable<GROUPS, THREADS, WIDTH> table;
        if (turn > 0) __syncthreads();
        table.put(pack.items);
        __syncthreads();
        table.store_totals(sums + k * THREADS * WIDTH, N - k * THREADS * WIDTH);
      }
    }
  }

 private:
  __device__ static int column(int k) { return (k * THREADS + threadIdx.x % THREADS) * WIDTH; }
  __device__ static bool has_pack(int k) { return (k + 1) * THREADS * WIDTH <= N || column(k) < N; }
  __device__ static int slot(unsigned step, int r) { return step % STAGES * ROWS + r; }
  __device__ static long long offset(int step, int r, int k) {
    return (long long)row(step, r) * N + column(k);
  }

  __device__ static int group() { return GROUPS > 1 ? threadIdx.x / THREADS : 0; }
  __device__ static int first_row(int step, int r) { return blockIdx.x * CHUNK + (step * ROWS + r) * GROUPS; }
  __device__ static int row(int step, int r) { return first_row(step, r) + group(); }
  __device__ static int end_of_chunk() { return min(int(blockIdx.x + 1) * CHUNK, M); }

  __device__ static bool inside(int step, int r, int k) {
    return has_pack(k) && row(step, r) < end_of_chunk();
  }

  template <typename... Queues>
  __device__ static void fetch(int step, const Queues&... queues) {
    if (step < STEPS) {
#pragma unroll
      for (int r = 0; r < ROWS; ++r) (queues.fetch(step, r), ...);
    }
    commit_copies();
  }

  char* unused_ = dynamic_shared<char>();
};

}  // namespace isokern
