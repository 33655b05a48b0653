// c = epilogue(a times the transpose of b) in bf16, on Hopper: the last rung of docs/matmul.md. A persistent
// block has one warpgroup that loads, and one that multiplies for each 64 rows of its tile. These keep a
// finished tile in registers, rounded, and activate and store it piece by piece while the tensor cores work
// on the next.
#pragma once
#include "activation.cuh"
#include "cluster.cuh"
#include "inbox.cuh"
#include "inline.cuh"
#include "outbox.cuh"
#include "overlap.cuh"
#include "stage_ring.cuh"

namespace isokern {

/// What follows the product. The sum is rounded between the bias and GELU, as it is between two operators.
enum class Epilogue { kNone, kBias, kBiasGelu };

/// The launch has BLOCKS blocks of 2 * TILE_M + 128 threads and SHARED bytes. Its clusters are either STACK
/// tiles, one above the other, that share their tile of b, or the parts of one tile, CHUNK of K each. The
/// maps' boxes are swizzled over their whole row:
///   a: [min(M, TILE_M), 64]
///   b: [TILE_N / STACK, 64]
///   c: [16, 64], or [16, 32] if 64 does not divide TILE_N
template <int M, int N, int K, int TILE_M, int TILE_N, int STACK, int CHUNK, int BLOCKS, int SHARED,
          Epilogue EPILOGUE = Epilogue::kNone>
class HopperGemm {
 public:
  /// If the launch OVERLAPS the one before it, only `a` may come from that.
  template <bool OVERLAPS = false>
  __device__ ISOKERN_INLINE static void run(const TensorMap& a, const TensorMap& b, const TensorMap& c,
                                            const bf16* bias = nullptr) {
    Shared& shared = aligned_shared<Shared>();
    const int warp = uniform_warp();
    set_up(shared, warp, a, b, c);
    if (warp >= WARPS) {
      if constexpr (NEEDS_REGISTERS) give_registers<kLoaderRegisters>();
      if (warp == PRODUCER && elected()) produce<OVERLAPS>(shared.ring, a, b);
    } else {
      if constexpr (NEEDS_REGISTERS) take_registers<kWorkerRegisters>();
      consume(shared, warp, c, bias);
    }
  }

 private:
  /// The warps that multiply, 16 rows each. The one after them loads.
  static constexpr int WARP_ROWS = 16;
  static constexpr int WARPS = TILE_M / WARP_ROWS;
  static constexpr int PRODUCER = WARPS;

  /// An equal share of the registers is too small for a large tile's sums and the finished tile as well.
  static constexpr bool NEEDS_REGISTERS = TILE_M == 128 && TILE_N > 128;

  static constexpr int STEPS = CHUNK / kDepth;
  static constexpr int PARTS = (K + CHUNK - 1) / CHUNK;
  static constexpr int CLUSTER = STACK * PARTS;
  static constexpr int CLUSTERS = BLOCKS / CLUSTER;

  /// The clusters go through c a stack at a time, in bands of rows that suit L2.
  static constexpr int STACK_ROWS = STACK * TILE_M;
  static constexpr int STACKS = (M + STACK_ROWS - 1) / STACK_ROWS * ((N + TILE_N - 1) / TILE_N);
  static constexpr int BAND_ROWS = 2048;
  static constexpr bool ONE_WAVE = CLUSTERS == STACKS;
  static_assert(PARTS == 1 || (STACK == 1 && ONE_WAVE), "a cluster that splits K must have just one tile");

  /// A finished tile leaves in pieces of 16 columns, during the first SPREAD steps of the next.
  static constexpr int PIECES = TILE_N / 16;
  static constexpr int MOST_SPREAD = 8;
  static constexpr int SPREAD = ONE_WAVE ? 0 : STEPS < MOST_SPREAD ? STEPS : MOST_SPREAD;

  /// Where K is split, the cluster's blocks take turns to own a warp's rows, and the others send their sums.
  static constexpr int OWNED = PARTS == 1 ? 0 : (WARPS + PARTS - 1) / PARTS;
  using Inbox = isokern::Inbox<TILE_N, PARTS>;

  using WarpOutbox = Outbox<TILE_N % 64 == 0 ? 64 : 32>;

  /// The stages get all the shared memory that nothing else needs.
  static constexpr int ALIGNMENT_BYTES = 1024;  // what aligned_shared() may skip
  static constexpr int BARRIER_BYTES = 1024;    // the ring's barriers, with their padding
  static constexpr int OTHER_BYTES =
      ALIGNMENT_BYTES + BARRIER_BYTES + WARPS * sizeof(WarpOutbox) + OWNED * sizeof(Inbox);
  static constexpr int STAGE_BYTES = (TILE_M + TILE_N) * kDepth * sizeof(bf16);
  static constexpr int STAGES = (SHARED - OTHER_BYTES) / STAGE_BYTES;
  static_assert(STAGES >= 2, "SHARED is too small for two stages of this tile");

  using Ring = StageRing<TILE_M, TILE_N, STAGES, STACK>;
  using Tile = WarpgroupTile<TILE_N>;

  struct Shared {
    Ring ring;
    WarpOutbox outboxes[WARPS];
    __device__ Inbox* inboxes() { return reinterpret_cast<Inbox*>(this + 1); }
  };
  static_assert(ALIGNMENT_BYTES + sizeof(Shared) + OWNED * sizeof(Inbox) <= SHARED,
                "OTHER_BYTES leaves out something that lies in shared memory");

  __device__ static int rank() { return blockIdx.x % CLUSTER; }

  /// Asks for the maps, and readies the barriers before any block of the cluster uses them.
  __device__ ISOKERN_INLINE static void set_up(Shared& shared, int warp, const TensorMap& a,
                                               const TensorMap& b, const TensorMap& c) {
    if (warp == PRODUCER && elected()) {
      a.prefetch();
      b.prefetch();
      c.prefetch();
    }
    if (warp < OWNED) shared.inboxes()[warp].init();
    shared.ring.init();
    if constexpr (CLUSTER > 1) {
      cluster_arrive_relaxed();
      cluster_wait();
    } else {
      __syncthreads();
    }
  }

  /// Calls `visit(corner)` for each of this block's tiles. TMA makes up zeros for rows past an edge several
  /// times more slowly than it copies real ones. So the last tile moves back inside, and repeats some of its
  /// neighbour's results, bit for bit.
  template <typename Visit>
  __device__ ISOKERN_INLINE static void each_tile(Visit visit) {
    unsigned stack = blockIdx.x / CLUSTER;
#pragma unroll 1
    do {
      const auto [top, left] = corner_of<M, N, STACK_ROWS, TILE_N, BAND_ROWS / STACK_ROWS>(stack);
      const int row = max(min(top + rank() % STACK * TILE_M, M - TILE_M), 0);
      const int column = max(min(left, N - TILE_N), 0);
      visit(Corner{row, column});
    } while (CLUSTERS < STACKS && (stack += CLUSTERS) < STACKS);
  }

  /// One thread fills the ring, step after step and tile after tile. In a stack, each block loads a slice
  /// of b for all of them.
  template <bool OVERLAPS>
  __device__ static void produce(Ring& ring, const TensorMap& a, const TensorMap& b) {
    // Rows of a stage that `a` does not have stay as they are. They only reach sums that are not stored.
    constexpr int BYTES = ((M < TILE_M ? M : TILE_M) + TILE_N) * kDepth * sizeof(bf16);
    constexpr int WHOLE_STACK = (1 << STACK) - 1;  // a bit for each block
    const int start = rank() / STACK * CHUNK;
    const int slice = rank() % STACK * (TILE_N / STACK);
    unsigned n = 0;
    each_tile([&](Corner corner) {
      if (OVERLAPS && n == 0) {
        // b does not come from the launch before, so it can be on its way to L2 during the wait.
#pragma unroll 1
        for (int step = 0; step < min(STEPS, 2 * STAGES); ++step)
          b.prefetch(corner.column + slice, start + step * kDepth);
        wait_for_previous();
      }
#pragma unroll 1
      for (int depth = start; depth < start + CHUNK; depth += kDepth, ++n) {
        auto& stage = ring.claim(n, BYTES);
        if constexpr (STACK == 1) {
          b.load(stage.b, corner.column, depth, ring.landed(n));
        } else {
          b.multicast(stage.b[slice], corner.column + slice, depth, ring.landed(n), WHOLE_STACK);
        }
        a.load(stage.a, corner.row, depth, ring.landed(n));
      }
    });
    if constexpr (STACK > 1) ring.drain(n);
  }

  /// A warp's 16 rows of a finished tile. A corner below the matrix says that there is nothing to store.
  struct Finished {
    unsigned pieces[PIECES][4];
    Corner corner = {M, 0};
    unsigned boxes_sent = 0;

    /// Rounds the sums, with their biases, which frees the tile for the next product.
    __device__ ISOKERN_INLINE void take(const Tile& tile, const unsigned (&biases)[TILE_N / 8]) {
#pragma unroll
      for (int i = 0; i < TILE_N / 4; ++i) {
        float first = tile.sums[2 * i];
        float second = tile.sums[2 * i + 1];
        if constexpr (EPILOGUE != Epilogue::kNone) {
          first += first_of(biases[i / 2]);
          second += second_of(biases[i / 2]);
        }
        pieces[i / 4][i % 4] = round_pair(first, second);
      }
    }

    __device__ void store(int piece, WarpOutbox& outbox, const TensorMap& c) {
      if constexpr (EPILOGUE == Epilogue::kBiasGelu) {
#pragma unroll
        for (unsigned& pair : pieces[piece])
          pair = round_pair(gelu_tanh(first_of(pair)), gelu_tanh(second_of(pair)));
      }
      outbox.put(pieces[piece], piece, c, corner, boxes_sent);
    }
  };

  /// A warp multiplies and stores its rows of each of the block's tiles.
  __device__ ISOKERN_INLINE static void consume(Shared& shared, int warp, const TensorMap& c,
                                                const bf16* bias) {
    Tile tile;
    Finished finished;
    unsigned n = 0;
    each_tile([&](Corner corner) {
    // Each of the first steps also stores its share of the tile before.
#pragma unroll
      for (int step = 0; step < SPREAD; ++step) {
        shared.ring.multiply(n++, tile, warp, step == 0);
        if (finished.corner.row >= M) continue;
#pragma unroll
        for (int piece = 0; piece < PIECES; ++piece) {
          if (piece * SPREAD / PIECES == step) finished.store(piece, shared.outboxes[warp], c);
        }
      }

      // Asked for now, into the registers that the pieces have left, the bias is there when the sums are.
      unsigned biases[TILE_N / 8];
      if constexpr (EPILOGUE != Epilogue::kNone) load_biases(biases, bias, corner.column);
#pragma unroll 1
      for (int step = SPREAD; step < STEPS; ++step) shared.ring.multiply(n++, tile, warp, step == 0);
      shared.ring.finish(n - 1, tile);

      finished.corner = {corner.row + WARP_ROWS * warp, corner.column};
      if constexpr (PARTS > 1) {
        if (finished.corner.row < M &&
            !shared.inboxes()[warp / PARTS].add_parts(tile.sums, rank(), warp % PARTS))
          finished.corner.row = M;
      }
      finished.take(tile, biases);
    });

    // The last tile has no next one to hide behind.
    if (finished.corner.row < M) {
#pragma unroll
      for (int piece = 0; piece < PIECES; ++piece) finished.store(piece, shared.outboxes[warp], c);
    }
    wait_for_stores();
  }

  /// A lane has sums in two neighbouring columns of every eight, so one word holds both their biases.
  __device__ static void load_biases(unsigned (&pairs)[TILE_N / 8], const bf16* bias, int first_column) {
    const int column = first_column + threadIdx.x % 4 * 2;
#pragma unroll
    for (int j = 0; j < TILE_N / 8; ++j) {
      const bool inside = N >= TILE_N || column + 8 * j < N;
      pairs[j] = inside ? reinterpret_cast<const unsigned*>(bias + column)[4 * j] : 0;
    }
  }
};

}  // namespace isokern
