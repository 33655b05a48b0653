// A block's tile of a product in f32, without tensor cores: the last rung of gemm_f32 in docs/matmul.md.
// Copies to shared memory run several steps ahead, and loads from it one column ahead, across the barrier
// too.
#pragma once
#include "async_copy.cuh"
#include "inline.cuh"
#include "shared.cuh"

namespace isokern {

/// Each thread holds THREAD_M x THREAD_N sums, in squares of 4 x 4, and a warp's threads stand 4 x 8. The
/// launch gives it STAGES * TILE_K * (TILE_M + TILE_N + 8) floats of shared memory.
template <int TILE_M, int TILE_N, int TILE_K, int THREAD_M, int THREAD_N, int STAGES>
class FloatTile {
 public:
  static constexpr int THREADS = TILE_M / THREAD_M * (TILE_N / THREAD_N);

  /// Depth comes first, so a thread gets four rows in one load. The padding spreads a transposing copy over
  /// all the banks.
  struct alignas(16) Stage {
    float a[TILE_K][TILE_M + 4], b[TILE_K][TILE_N + 4];
  };

  float sums[THREAD_M][THREAD_N];

  /// Where this thread's sums lie in the tile. Lanes that differ in their lowest bit share columns, and in
  /// the next, rows; shared memory serves such pairs' 16 bytes as one.
  __device__ static int row(int i) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    return warp / WARPS_ACROSS * 4 * THREAD_M + (lane / 16 * 2 + lane % 2) * 4 + i / 4 * 16 + i % 4;
  }
  __device__ static int column(int j) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    return warp % WARPS_ACROSS * 8 * THREAD_N + lane / 2 % 8 * 4 + j / 4 * 32 + j % 4;
  }

  /// Copies ROWS rows, a stage at a time, from a matrix whose rows are STRIDE long and run along the depth.
  template <int ROWS, long long STRIDE>
  class TransposingCopy {
   public:
    /// From the corner on, only `rows` rows exist. The rest are zeros.
    __device__ TransposingCopy(const float* corner, int rows)
        : from_(corner + r() * STRIDE + k()), rows_(rows) {}

    /// Only `depth` columns are left.
    __device__ void next(float (&to)[TILE_K][ROWS + 4], int depth) {
#pragma unroll
      for (int i = 0; i < ROWS; i += DOWN) {
#pragma unroll
        for (int j = 0; j < TILE_K; j += ALONG) {
          if (r() < ROWS)
            copy_async<4>(&to[k()][r()] + j * (ROWS + 4) + i, from_ + i * STRIDE + j,
                          r() + i < rows_ && k() + j < depth);
        }
      }
      from_ += TILE_K;
    }

   private:
    static constexpr int ALONG = TILE_K < 8 ? TILE_K : 8, DOWN = THREADS / ALONG;
    __device__ static int r() { return threadIdx.x % THREADS / ALONG; }
    __device__ static int k() { return threadIdx.x % ALONG; }

    const float* from_;
    int rows_;
  };

  /// The same for TILE_N columns of a matrix whose columns run along the depth.
  template <long long STRIDE>
  class StraightCopy {
   public:
    __device__ StraightCopy(const float* corner, int columns)
        : from_(corner + k() * STRIDE + c()), columns_(columns) {}

    __device__ void next(float (&to)[TILE_K][TILE_N + 4], int depth) {
#pragma unroll
      for (int i = 0; i < TILE_K; i += DOWN) {
#pragma unroll
        for (int j = 0; j < TILE_N; j += ALONG * WIDTH)
          copy_async<4 * WIDTH>(&to[k()][c()] + i * (TILE_N + 4) + j, from_ + i * STRIDE + j,
                                c() + j < columns_ && k() + i < depth);
      }
      from_ += TILE_K * STRIDE;
    }

   private:
    static constexpr int WIDTH = STRIDE % 4 == 0 ? 4 : 1, ALONG = TILE_N / 4, DOWN = THREADS / ALONG;
    static_assert(TILE_K % DOWN == 0);
    __device__ static int k() { return threadIdx.x % THREADS / ALONG; }
    __device__ static int c() { return threadIdx.x % ALONG * WIDTH; }

    const float* from_;
    int columns_;
  };

  /// sum = fold(a, b, sum) from 0, over `depth`, which is a multiple of TILE_K unless RAGGED.
  /// `inspect(stage)` sees each stage once it has come. On return, shared memory is free.
  template <bool RAGGED, typename CopyA, typename CopyB, typename Fold, typename Inspect>
  __device__ ISOKERN_INLINE void accumulate(CopyA a, CopyB b, int depth, Fold fold, Inspect inspect) {
    Stage* stages = dynamic_shared<Stage>();
    const auto fetch = [&](Stage& stage, int left) {
      if (left > 0) a.next(stage.a, RAGGED ? left : TILE_K), b.next(stage.b, RAGGED ? left : TILE_K);
      commit_copies();
    };
#pragma unroll
    for (int i = 0; i < STAGES - 1; ++i) fetch(stages[i], depth - i * TILE_K);
#pragma unroll
    for (int i = 0; i < THREAD_M * THREAD_N; ++i) sums[i / THREAD_N][i % THREAD_N] = 0;
    wait_for_copies<STAGES - 2>();
    __syncthreads();

    Operands operands[2];
    operands[0].load(stages[0], 0);
    int current = 0, spent = STAGES - 1;
#pragma unroll 1
    for (int left = depth; left > 0; left -= TILE_K) {
      inspect(stages[current]);
#pragma unroll
      for (int k = 0; k < TILE_K; ++k) {
        if (k == TILE_K - 1) {
          wait_for_copies<STAGES - 2>();
          __syncthreads();
          spent = current, current = current + 1 == STAGES ? 0 : current + 1;
        }
        operands[(k + 1) % 2].load(stages[current], (k + 1) % TILE_K);
        if (k == 0) fetch(stages[spent], left - (STAGES - 1) * TILE_K);
        fold_in(operands[k % 2], fold);
      }
    }
    __syncthreads();
  }

  /// Stores four neighbours of a row of c, which is M x N, as far as they exist.
  template <int M, int N>
  __device__ static void store_four(float* c, int row, int column, float4 values) {
    if (M % TILE_M != 0 && row >= M) return;
    float* to = c + row * (long long)N + column;
    if constexpr (N % 4 == 0) {
      if (N % TILE_N == 0 || column < N) *reinterpret_cast<float4*>(to) = values;
    } else {
      const float each[4] = {values.x, values.y, values.z, values.w};
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        if (column + j < N) to[j] = each[j];
      }
    }
  }

  /// A vector store wants four registers in a row, and that order would put each sum in the same register
  /// bank as the element of b that it meets. Adding zero makes a copy, and leaves ptxas free to place the
  /// sums.
  __device__ float4 four(int i, int j) const {
    return {sums[i][j] + 0.0f, sums[i][j + 1] + 0.0f, sums[i][j + 2] + 0.0f, sums[i][j + 3] + 0.0f};
  }

  template <int M, int N>
  __device__ void store(float* c, int top, int left) const {
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (int j = 0; j < THREAD_N; j += 4) store_four<M, N>(c, top + row(i), left + column(j), four(i, j));
    }
  }

 private:
  static constexpr int WARPS_ACROSS = TILE_N / (8 * THREAD_N);

  struct Operands {
    float a[THREAD_M], b[THREAD_N];

    __device__ static void load_four(float* to, const float& from) {
      const float4 four = reinterpret_cast<const float4&>(from);
      to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
    }

    __device__ void load(const Stage& stage, int k) {
#pragma unroll
      for (int i = 0; i < THREAD_M; i += 4) load_four(a + i, stage.a[k][row(i)]);
#pragma unroll
      for (int j = 0; j < THREAD_N; j += 4) load_four(b + j, stage.b[k][column(j)]);
    }
  };

  /// Goes back and forth, so each instruction shares an operand with the one before and need not read it
  /// again.
  template <typename Fold>
  __device__ void fold_in(const Operands& operands, Fold fold) {
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (int n = 0; n < THREAD_N; ++n) {
        const int j = i % 2 == 0 ? n : THREAD_N - 1 - n;
        sums[i][j] = fold(operands.a[i], operands.b[j], sums[i][j]);
      }
    }
  }
};

}  // namespace isokern
