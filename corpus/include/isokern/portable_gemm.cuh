// A tile of a matrix product for any GPU from sm_80 on: gemm_bf16's `mma` rung, with the rows of both factors
// and the end left to the caller. Launch `block=128, shared=3 * (TILE_M + TILE_N) * 128`.
#pragma once
#include "copy_ahead.cuh"
#include "mma.cuh"
#include "scan.cuh"
#include "shared.cuh"
#include "tile_order.cuh"

namespace isokern {

/// The rows of tiles that are worked through together; see corner_of().
constexpr int kPortableBand = 8;

/// Each row of either factor has ROW_BYTES, a multiple of 16, and a step takes 128 of them. The block's four
/// warps each have a quarter of the tile.
template <int TILE_M, int TILE_N, int ROW_BYTES>
class PortableTile {
  static constexpr int STEP_BYTES = 128;
  static constexpr int STAGES = 3;

 public:
  /// A warp's quarter, in pieces of 16 x 8.
  static constexpr int DOWN = TILE_M / 2 / 16;
  static constexpr int ACROSS = TILE_N / 2 / 8;

  struct Stage {
    char a[TILE_M * STEP_BYTES];
    char w[TILE_N * STEP_BYTES];
  };

  float sums[DOWN][ACROSS][4] = {};

  /// Where in the tile `sums[down][across][i]` lies.
  __device__ static int row(int down, int i) { return top() + 16 * down + i / 2 * 8 + threadIdx.x % 32 / 4; }
  __device__ static int column(int across) { return left() + 8 * across + threadIdx.x % 4 * 2; }

  /// Calls `visit(step, stage)` as each step lands. `a(i)` and `w(i)` give the start of the tile's i-th row.
  /// For one past the edge they give any row, since its sums are not stored.
  template <typename A, typename W, typename Visit>
  __device__ ISOKERN_INLINE static void each_step(A a, W w, Visit visit) {
    Stage* stages = dynamic_shared<Stage>();
    const auto fetch = [&](int step) {
      start_copy<TILE_M>(stages[step % STAGES].a, a, step);
      start_copy<TILE_N>(stages[step % STAGES].w, w, step);
      commit_copies();
    };
    constexpr int STEPS = (ROW_BYTES + STEP_BYTES - 1) / STEP_BYTES;
    copy_ahead<STAGES>(STEPS, fetch, [&](int step) { visit(step, stages[step % STAGES]); });
  }

  /// The factors are bf16, or f8e4m3. Either product takes 32 bytes of each row.
  template <bool FP8 = false>
  __device__ ISOKERN_INLINE void add(const Stage& stage) {
    const int lane = threadIdx.x % 32;
    // Unrolled, the FP8 products of GPUs that must widen their factors would spill.
#pragma unroll(FP8 ? 1 : STEP_BYTES / 32)
    for (int byte = 0; byte < STEP_BYTES && byte < ROW_BYTES; byte += 32) {
      unsigned from_a[DOWN][4];
#pragma unroll
      for (int i = 0; i < DOWN; ++i)
        load_matrices(from_a[i], stage.a + place(top() + 16 * i + lane % 16, byte + lane / 16 * 16));
#pragma unroll
      for (int j = 0; j < ACROSS; j += 2) {
        unsigned from_w[4];
        load_matrices(from_w,
                      stage.w + place(left() + 8 * (j + lane / 16) + lane % 8, byte + lane / 8 % 2 * 16));
#pragma unroll
        for (int i = 0; i < 2 * DOWN; ++i) {
          const unsigned* of_w = from_w + i % 2 * 2;
          if constexpr (FP8) mma_fp8_16x8x32(sums[i / 2][j + i % 2], from_a[i / 2], of_w[0], of_w[1]);
          if constexpr (!FP8) mma_16x8x16(sums[i / 2][j + i % 2], from_a[i / 2], of_w[0], of_w[1]);
        }
      }
    }
  }

  /// The whole product, of bf16.
  template <typename A, typename W>
  __device__ ISOKERN_INLINE void multiply(A a, W w) {
    each_step(a, w, [&](int, const Stage& stage) { add(stage); });
  }

  /// Stores `finish(sum, column)` for what lies in the first `rows` and `columns` of the tile, an even
  /// number. `corner` is the tile's place in a matrix with rows of N.
  template <int N, typename Finish>
  __device__ ISOKERN_INLINE void store(bf16* corner, int rows, int columns, Finish finish) const {
#pragma unroll
    for (int i = 0; i < 2 * DOWN; ++i) {
#pragma unroll
      for (int j = 0; j < ACROSS; ++j) {
        const int own_row = row(i / 2, i % 2 * 2);
        if (own_row >= rows || column(j) >= columns) continue;
        const float* pair = sums[i / 2][j] + i % 2 * 2;
        *reinterpret_cast<unsigned*>(corner + own_row * (long long)N + column(j)) =
            round_pair(finish(pair[0], column(j)), finish(pair[1], column(j) + 1));
      }
    }
  }

  template <int N>
  __device__ ISOKERN_INLINE void store(bf16* corner, int rows, int columns) const {
    store<N>(corner, rows, columns, [](float sum, int) { return sum; });
  }

 private:
  __device__ static int top() { return threadIdx.x / 64 * (TILE_M / 2); }
  __device__ static int left() { return threadIdx.x / 32 % 2 * (TILE_N / 2); }
  __device__ static int place(int row, int byte) { return swizzled<STEP_BYTES>(row * STEP_BYTES + byte); }

  template <int ROWS, typename Rows>
  __device__ ISOKERN_INLINE static void start_copy(char* to, Rows start_of, int step) {
    const int byte = threadIdx.x % 8 * 16;
    const int depth = step * STEP_BYTES + byte;
#pragma unroll
    for (int i = 0; i < ROWS; i += 16) {
      const int own_row = i + threadIdx.x / 8;
      const char* from = reinterpret_cast<const char*>(start_of(own_row));
      copy_async<16>(to + place(own_row, byte), from + depth, depth < ROW_BYTES);
    }
  }
};

/// For PortableTile: the rows of K elements from `first` on, of which the last stands for all from `end`.
template <int K, typename T>
__device__ inline auto rows_of(const T* matrix, int first, int end) {
  return [=](int i) { return matrix + min(first + i, end - 1) * (long long)K; };
}

/// A block's tile of `finish(x times the transpose of w, column)`. Launch a block for each tile.
template <int M, int N, int K, int TILE_M, int TILE_N, typename Finish>
__device__ ISOKERN_INLINE inline void portable_linear(const bf16* x, const bf16* w, bf16* y, Finish finish) {
  const auto [top, left] = corner_of<M, N, TILE_M, TILE_N, kPortableBand>(blockIdx.x);
  PortableTile<TILE_M, TILE_N, K * sizeof(bf16)> tile;
  tile.multiply(rows_of<K>(x, top, M), rows_of<K>(w, left, N));
  tile.template store<N>(y + top * (long long)N + left, M - top, N - left,
                         [&, left = left](float sum, int column) { return finish(sum, left + column); });
}

/// A tile of rows that are sorted into groups, each with weights of its own.
struct GroupTile {
  int group;
  int top, end;  ///< the tile's first row, and the end of its group
  int left;

  __device__ bool is_empty() const { return top >= end; }
};

/// Each group's first row of tiles. This leaves room enough for every group, and needs no running sum.
template <int TILE_M>
struct FirstTiles {
  const int* offsets;

  __device__ int operator[](int group) const { return offsets[group] / TILE_M + group; }
};

/// Launch `(M // TILE_M + GROUPS) * cdiv(N, TILE_N)` blocks.
template <int GROUPS, int M, int N, int TILE_M, int TILE_N>
__device__ inline GroupTile own_group_tile(const int* offsets) {
  constexpr int DOWN = M / TILE_M + GROUPS;
  const auto [down, left] = corner_of<DOWN, N, 1, TILE_N, kPortableBand>(blockIdx.x);
  const FirstTiles<TILE_M> first_tiles{offsets};
  const int group = last_at_most<GROUPS>(first_tiles, down);
  return {group, offsets[group] + (down - first_tiles[group]) * TILE_M, offsets[group + 1], left};
}

/// A block's tile of each group's rows of x times the transpose of its N x K weights.
template <int GROUPS, int M, int N, int K, int TILE_M, int TILE_N>
__device__ ISOKERN_INLINE inline void portable_grouped(const bf16* x, const bf16* w, const int* offsets,
                                                       bf16* y) {
  const GroupTile own = own_group_tile<GROUPS, M, N, TILE_M, TILE_N>(offsets);
  if (own.is_empty()) return;
  PortableTile<TILE_M, TILE_N, K * sizeof(bf16)> tile;
  tile.multiply(rows_of<K>(x, own.top, own.end), rows_of<K>(w + own.group * (long long)N * K, own.left, N));
  tile.template store<N>(y + own.top * (long long)N + own.left, own.end - own.top, N - own.left);
}

}  // namespace isokern
