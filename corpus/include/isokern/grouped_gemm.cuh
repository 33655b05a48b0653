// y = each group of x's rows times the transpose of its expert's weights, in bf16 on Hopper. It multiplies
// and stores as hopper_gemm.cuh does. But the groups are known only on the device, and their tiles differ in
// cost, so the blocks draw tiles from a counter. A tile of 64 rows or fewer takes one warpgroup, and so half
// of the time.
#pragma once
#include "activation.cuh"
#include "outbox.cuh"
#include "overlap.cuh"
#include "scan.cuh"
#include "stage_ring.cuh"

namespace isokern {

/// y has N columns. If the product is GATED, an expert has a matrix for the gate and then one for its factor,
/// and y is SwiGLU of the two. A tile takes TILE_N rows of weights, which then make half as many columns.
///
/// The launch has blocks of 384 threads and SHARED bytes, and the counter starts at 0. The maps are swizzled
/// over 128 bytes:
///   x: boxes of [32, 64]
///   w: [matrices, N, K], in boxes of [1, the tile's columns, 64]
///   y: boxes of [16, 64]
template <int EXPERTS, int N, int K, int TILE_N, int SHARED, bool GATED = false>
class GroupedGemm {
 public:
  __device__ ISOKERN_INLINE static void run(const TensorMap& x, const TensorMap& w, const int* offsets,
                                            unsigned* counter, const TensorMap& map_y, bf16* y) {
    Shared& shared = aligned_shared<Shared>();
    const int warp = uniform_warp();
    if (warp == WARPS && elected()) x.prefetch(), w.prefetch(), map_y.prefetch();
    shared.ring.init();
    shared.tasks.init();
    wait_for_previous();
    let_next_start();
    count_tiles(shared, offsets, warp);
    if (warp >= WARPS) {
      give_registers<LOADER_REGISTERS>();
      if (warp == WARPS && elected()) produce(shared, x, w, counter);
    } else {
      take_registers<WORKER_REGISTERS>();
      consume(shared, warp, {shared.outboxes[warp], map_y, y});
    }
  }

 private:
  static constexpr int TILE_M = 128;
  static constexpr int WARPS = TILE_M / 16;
  static constexpr int BOX_ROWS = 32;
  static constexpr int MATRICES = GATED ? 2 : 1;
  static constexpr int COLUMNS = TILE_N / MATRICES;
  static constexpr int ACROSS = (N + COLUMNS - 1) / COLUMNS;
  static constexpr int STEPS = (K + kDepth - 1) / kDepth;
  static constexpr int LOADER_REGISTERS = 40;
  static constexpr int WORKER_REGISTERS = 232;
  static_assert(COLUMNS % 64 == 0, "the outbox sends boxes of 64 columns");

  /// One with no rows says that the work is done.
  struct Task {
    int expert, rows;
    Corner corner;
  };

  using WarpOutbox = Outbox<64, 2048>;
  static constexpr int PADDING_BYTES = 4 * 1024;  // alignment, both rings' barriers, and the tasks
  static constexpr int OTHER_BYTES =
      PADDING_BYTES + WARPS * sizeof(WarpOutbox) + 2 * (EXPERTS + 1) * sizeof(int);
  static constexpr int STAGES = (SHARED - OTHER_BYTES) / sizeof(Factors<TILE_M, TILE_N>);
  static_assert(STAGES >= 2, "SHARED is too small for two stages of this tile");

  struct Shared {
    StageRing<TILE_M, TILE_N, STAGES> ring;
    Ring<Task, 2, WARPS> tasks;
    WarpOutbox outboxes[WARPS];
    int first_rows[EXPERTS + 1];
    int first_tiles[EXPERTS + 1];
  };

  /// The whole block calls it.
  __device__ ISOKERN_INLINE static void count_tiles(Shared& shared, const int* offsets, int warp) {
    for (int i = threadIdx.x; i <= EXPERTS; i += blockDim.x) shared.first_rows[i] = __ldcg(offsets + i);
    __syncthreads();
    if (warp != WARPS) return;
    int before = 0;
#pragma unroll 4
    for (int expert = threadIdx.x % 32; expert < (EXPERTS + 32) / 32 * 32; expert += 32) {
      const int rows = expert < EXPERTS ? shared.first_rows[expert + 1] - shared.first_rows[expert] : 0;
      const Prefix<int> tiles = warp_scan((rows + TILE_M - 1) / TILE_M * ACROSS);
      if (expert <= EXPERTS) shared.first_tiles[expert] = before + tiles.before;
      before += tiles.total;
    }
    __syncwarp();
  }

  /// Within a group the tiles go down before they go across, in bands, so that the weights come from memory
  /// once.
  __device__ static Task task_of(const Shared& shared, int tile) {
    constexpr int BAND = 16;
    if (tile >= shared.first_tiles[EXPERTS]) return {};
    const int expert = last_at_most<EXPERTS>(shared.first_tiles, tile);
    const int start = shared.first_rows[expert];
    const int end = shared.first_rows[expert + 1];
    const unsigned top = unsigned(tile - shared.first_tiles[expert]) / (BAND * ACROSS) * BAND;
    const unsigned rest = unsigned(tile - shared.first_tiles[expert]) % (BAND * ACROSS);
    const unsigned height = min((end - start + TILE_M - 1) / TILE_M - int(top), BAND);
    const int row = start + (top + rest % height) * TILE_M;
    return {expert, min(end - row, TILE_M), {row, int(rest / height * COLUMNS)}};
  }

  /// Rows of a stage that the task does not have hold anything. They only reach sums that are not stored.
  __device__ static void produce(Shared& shared, const TensorMap& x, const TensorMap& w, unsigned* counter) {
    // The next tile is drawn late, so that an idle block can still take it, but in time to hide the wait.
    constexpr int DRAWING_STEP = STEPS > 3 ? STEPS - 3 : 0;
    unsigned n = 0;
    unsigned tile = blockIdx.x;
#pragma unroll 1
    for (unsigned round = 0;; ++round) {
      const Task task = task_of(shared, tile);
      shared.tasks.await_free(round) = task;
      shared.tasks.landed(round).arrive();
      if (task.rows == 0) return;
      const int rows = (task.rows + BOX_ROWS - 1) / BOX_ROWS * BOX_ROWS;
#pragma unroll 1
      for (int step = 0; step < STEPS; ++step, ++n) {
        if (step == DRAWING_STEP) tile = atomicAdd(counter, 1);
        auto& stage = shared.ring.claim(n, (rows + TILE_N) * kDepth * sizeof(bf16));
        Mbarrier& landed = shared.ring.landed(n);
#pragma unroll
        for (int i = 0; i < MATRICES; ++i)
          MatrixOf{w, MATRICES * task.expert + i}.load(stage.b[i * COLUMNS], task.corner.column,
                                                       step * kDepth, landed);
#pragma unroll 1
        for (int row = 0; row < rows; row += BOX_ROWS)
          x.load(stage.a[row], task.corner.row + row, step * kDepth, landed);
      }
      tile += gridDim.x;
    }
  }

  /// A warp's rows of a finished tile, which leave in pieces of 16 columns.
  struct Finished {
    static constexpr int PIECES = COLUMNS / 16;

    WarpOutbox& outbox;
    const TensorMap& map_y;
    bf16* y;
    int rows = 0;
    Corner corner;
    unsigned boxes_sent = 0;
    unsigned pieces[TILE_N / 16][4];

    /// Stores the i-th of SHARES shares.
    template <int SHARES>
    __device__ ISOKERN_INLINE void store(int i) {
      if (rows <= 0) return;
#pragma unroll
      for (int piece = 0; piece < PIECES; ++piece) {
        if (piece * SHARES / PIECES != i) continue;
        if constexpr (GATED) apply_gate(pieces[piece], pieces[PIECES + piece]);
        rows >= 16 ? outbox.put(pieces[piece], piece, map_y, corner, boxes_sent) : store_last_rows(piece);
      }
    }

    __device__ ISOKERN_INLINE static void apply_gate(unsigned (&gates)[4], const unsigned (&factors)[4]) {
      const auto swiglu = [](float gate, float factor) { return gate * sigmoid(gate) * factor; };
#pragma unroll
      for (int i = 0; i < 4; ++i)
        gates[i] = round_pair(swiglu(first_of(gates[i]), first_of(factors[i])),
                              swiglu(second_of(gates[i]), second_of(factors[i])));
    }

    /// A box of TMA's would reach into the next group.
    __device__ ISOKERN_INLINE void store_last_rows(int piece) {
      const int row = threadIdx.x % 32 / 4;
      bf16* start = y + (corner.row + row) * (long long)N + corner.column + threadIdx.x % 4 * 2;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int column = 16 * piece + i / 2 * 8;
        if (row + i % 2 * 8 < rows && (N % COLUMNS == 0 || corner.column + column < N))
          *reinterpret_cast<unsigned*>(start + i % 2 * 8 * N + column) = pieces[piece][i];
      }
    }
  };

  __device__ ISOKERN_INLINE static void consume(Shared& shared, int warp, Finished finished) {
    // A finished tile leaves during the first steps of the next.
    constexpr int SPREAD = STEPS < 8 ? STEPS : 8;
    WarpgroupTile<TILE_N> tile;
    unsigned n = 0;
#pragma unroll 1
    for (unsigned round = 0;; ++round) {
      const int rows = __shfl_sync(~0u, shared.tasks.await(round).rows, 0);
      const Corner corner = shared.tasks.await(round).corner;
      __syncwarp();
      shared.tasks.release(round);
      if (warp / 4 * 64 >= rows) {
        finished.template store<1>(0);
        finished.rows = 0;
        if (rows == 0) break;
#pragma unroll 1
        for (int step = 0; step < STEPS; ++step, ++n)
          shared.ring.await(n), __syncwarp(), shared.ring.release(n);
        continue;
      }
#pragma unroll
      for (int step = 0; step < SPREAD; ++step) {
        shared.ring.multiply(n++, tile, warp, step == 0);
        finished.template store<SPREAD>(step);
      }
#pragma unroll 1
      for (int step = SPREAD; step < STEPS; ++step) shared.ring.multiply(n++, tile, warp, false);
      shared.ring.finish(n - 1, tile);
      finished.rows = rows - 16 * warp;
      finished.corner = {corner.row + 16 * warp, corner.column};
      round_sums(finished.pieces, tile.sums);
    }
    wait_for_stores();
  }
};

}  // namespace isokern
