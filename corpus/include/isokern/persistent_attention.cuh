// Attention on Hopper by blocks that stay for tile after tile of queries: the last rungs of
// docs/attention.md. A tile's first scores start together with the last product of the tile before, so the
// pipeline never drains.
#pragma once
#include "hopper_attention.cuh"
#include "outbox.cuh"
#include "turns.cuh"

namespace isokern {

/// There are HEADS query heads over all sequences, G to each head of keys. Causal tiles are ranked within a
/// SECTION of them. The warpgroups may take TURNS, the queries may be HELD in registers, and SLACK is the
/// softmax's.
///
/// The launch has 2 * ROWS + 128 threads, and at most a block for each tile. Its shared memory has one tile
/// of queries if they are held, or else two; one of results; STAGES of keys; and 3 KiB. The maps are [heads,
/// S, D], swizzled over 128 bytes, in boxes of 64 columns and these rows: ROWS of q, KEYS of k and v, and 16
/// of y.
template <int HEADS, int G, int S, int D, bool CAUSAL, int SECTION, int ROWS, int KEYS, int STAGES,
          bool TURNS = false, bool HELD = false, int SLACK = 0>
class PersistentAttention {
 public:
  __device__ ISOKERN_INLINE static void run(const TensorMap& q, const TensorMap& k, const TensorMap& v,
                                            const TensorMap& y) {
    // Four warpgroups start with 128 registers a thread.
    constexpr int LOADER_REGISTERS = ROWS == 128 ? kLoaderRegisters : 32;
    constexpr int WORKER_REGISTERS = ROWS == 128 ? kWorkerRegisters : 160;
    Shared& shared = aligned_shared<Shared>();
    const int warp = uniform_warp();
    shared.queries.init();
    shared.cache.init();
    __syncthreads();
    if (warp >= WARPS) {
      give_registers<LOADER_REGISTERS>();
      if (warp == WARPS && elected()) produce(shared, q, k, v);
    } else {
      take_registers<WORKER_REGISTERS>();
      Consumer(shared, warp).run(y);
    }
  }

 private:
  static constexpr int WARPS = ROWS / 16;
  static constexpr int TILES = (S + ROWS - 1) / ROWS;

  struct Shared {
    Ring<Panels<ROWS, D>, HELD ? 1 : 2, WARPS> queries;
    Ring<Panels<KEYS, D>, STAGES, WARPS> cache;
    Outbox<64, 32 * D> outboxes[WARPS];
  };

  /// A tile of one head's queries. One with no steps lies past the end of the work.
  struct Task {
    int head, top, steps;
  };

  /// The blocks are dealt tiles back and forth, which evens out lengths that rise or fall steadily. So that
  /// they do, sections run from long to short and from short to long by turns.
  __device__ static Task task_of(int round) {
    const unsigned number =
        round * gridDim.x + (CAUSAL && round % 2 == 1 ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
    if (number >= HEADS * TILES) return {0, 0, 0};
    const auto [section, head, rank] = ranked_tile<HEADS, TILES, CAUSAL ? SECTION : 1>(number);
    const bool longest_first = ((HEADS - 1) / SECTION - section) % 2 == 0;
    const int top = (CAUSAL && longest_first ? TILES - 1 - rank : rank) * ROWS;
    return {head, top, key_steps<S, CAUSAL, KEYS>(top + ROWS)};
  }

  /// Loads in the order of use: each tile of values comes after the next tile of keys.
  __device__ static void produce(Shared& shared, const TensorMap& q, const TensorMap& k, const TensorMap& v) {
    unsigned n = 0;
    const auto load = [&](MatrixOf matrix, int step) {
      shared.cache.claim(n).load(matrix, step * KEYS, shared.cache.landed(n));
      ++n;
    };
    const auto begin = [&](int round, Task task) {
      shared.queries.claim(round).load({q, task.head}, task.top, shared.queries.landed(round));
      load({k, task.head / G}, 0);
    };
    Task task = task_of(0);
    begin(0, task);
#pragma unroll 1
    for (int round = 1; task.steps > 0; ++round) {
#pragma unroll 1
      for (int step = 1; step < task.steps; ++step) {
        load({k, task.head / G}, step);
        load({v, task.head / G}, step - 1);
      }
      const Task next = task_of(round);
      if (next.steps > 0) begin(round, next);
      load({v, task.head / G}, task.steps - 1);
      task = next;
    }
  }

  /// A warp's share of all of the block's tasks.
  class Consumer {
   public:
    __device__ Consumer(Shared& shared, int warp) : shared_(shared), warp_(warp), turns_(warp) {}

    __device__ ISOKERN_INLINE void run(const TensorMap& y) {
      Task task = task_of(0);
      take_queries(0);
      start_scores(shared_.cache.await(n_));
      weigh<0>(task, 0);
      own_.take_weights(true);
      ++n_;
#pragma unroll 1
      for (int round = 1;; ++round) {
#pragma unroll 1
        for (int step = 1; step < task.steps; ++step) {
          start_both(step == 1);
          weigh<1>(task, step);
          await_result();
          own_.take_weights(false);
        }
        if (!HELD) shared_.queries.release(round - 1);

        const Task next = task_of(round);
        if (next.steps == 0) break;
        const auto finished = own_.softmax;
        own_.softmax = {};
        take_queries(round);
        start_both(task.steps == 1);
        weigh<1>(next, 0);
        await_result();
        own_.take_weights(true);
        store(finished, task, y);
        task = next;
      }
      own_.start_result(shared_.cache.await(n_), task.steps == 1);
      own_.result.wait();
      shared_.cache.release(n_);
      store(own_.softmax, task, y);
      turns_.finish();
      wait_for_stores();
    }

   private:
    __device__ ISOKERN_INLINE void take_queries(int round) {
      queries_ = &shared_.queries.await(round);
      if constexpr (HELD) {
        queries_->read(held_queries_, 16 * warp_);
        __syncwarp();
        shared_.queries.release(round);
      }
    }

    __device__ ISOKERN_INLINE void start_scores(const Panels<KEYS, D>& keys) {
      if constexpr (HELD) own_.start_scores(held_queries_, keys);
      if constexpr (!HELD) own_.start_scores(*queries_, warp_, keys);
    }

    /// The next scores, and the values of the step before.
    __device__ ISOKERN_INLINE void start_both(bool first_values) {
      const auto& keys = shared_.cache.await(n_);
      turns_.take();
      start_scores(keys);
      own_.start_result(shared_.cache.await(n_ + 1), first_values);
      turns_.pass();
    }

    template <int PENDING>
    __device__ ISOKERN_INLINE void weigh(Task task, int step) {
      own_.scores.template wait<PENDING>();
      shared_.cache.release(n_);
      own_.template weigh<S, CAUSAL>(task.top + 16 * warp_, step * KEYS);
    }

    __device__ ISOKERN_INLINE void await_result() {
      own_.result.wait();
      shared_.cache.release(n_ + 1);
      n_ += 2;
    }

    __device__ ISOKERN_INLINE void store(const RunningSoftmax<D, SLACK>& softmax, Task task,
                                         const TensorMap& y) {
      unsigned boxes_sent = 0;  // A task fills the outbox just once.
      softmax.normalise(own_.result.sums);
      shared_.outboxes[warp_].put_all(own_.result.sums, MatrixOf{y, task.head}, {task.top + 16 * warp_, 0},
                                      boxes_sent);
    }

    Shared& shared_;
    int warp_;
    Turns<TURNS ? ROWS / 64 : 0> turns_;
    unsigned n_ = 0;  // the ring's next step
    const Panels<ROWS, D>* queries_;
    unsigned held_queries_[D / 16][4];
    WarpgroupAttention<D, KEYS, SLACK> own_;
  };
};

}  // namespace isokern
