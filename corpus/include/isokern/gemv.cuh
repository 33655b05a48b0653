// A matrix times a vector. Each weight is used once, so all that matters is how many are on their way.
#pragma once
#include "inline.cuh"
#include "pack.cuh"
#include "reduce.cuh"
#include "row.cuh"

namespace isokern {

/// A team of warps takes ROWS rows of K weights, and each of its warps CHUNK columns of them. The parts of a
/// split row thus meet in shared memory, and need no second launch. A block holds TEAMS teams.
template <typename T, int K, int CHUNK, int ROWS, int TEAMS>
class TeamRows {
 public:
  static constexpr int WIDTH = pack_width<T>(K);
  static constexpr int THREADS = (K + CHUNK - 1) / CHUNK * 32;

  __device__ static int team() { return blockIdx.x * TEAMS + threadIdx.x / THREADS; }
  __device__ static int member() { return threadIdx.x % THREADS; }

  /// Loads all the weights at once, with `row(r)` the start of each row. The vector need not be ready yet.
  template <typename Row>
  __device__ explicit TeamRows(Row row) {
    each_pack([&](int k, int column) {
#pragma unroll
      for (int r = 0; r < ROWS; ++r) packs_[k][r] = load_once<WIDTH>(row(r) + column);
    });
    issue_loads();
  }

  /// This thread's share of each row's product with the vector, whose packs come from `vector(column)`.
  template <typename Vector>
  __device__ ISOKERN_INLINE Floats<ROWS> times(Vector vector) const {
    Floats<ROWS> sums{};
    each_pack([&](int k, int column) {
      const auto x = vector(column);
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
#pragma unroll
        for (int i = 0; i < WIDTH; ++i) sums[r] = fmaf(packs_[k][r][i], x[i], sums[r]);
      }
    });
    return sums;
  }

  /// Adds up the shares of the team's threads. The whole block must call it, and only once.
  template <typename Shares>
  __device__ static Shares total(Shares shares) {
    return group_reduce<THREADS>(shares, Sum{});
  }

 private:
  static constexpr int STEP = 32 * WIDTH, STEPS = CHUNK / STEP, LAST_CHUNK = K - (THREADS / 32 - 1) * CHUNK;
  static_assert(CHUNK % STEP == 0);

  template <typename Visit>
  __device__ ISOKERN_INLINE static void each_pack(Visit visit) {
#pragma unroll
    for (int k = 0; k < STEPS; ++k) {
      const int column = member() / 32 * CHUNK + k * STEP + threadIdx.x % 32 * WIDTH;
      if ((k + 1) * STEP <= LAST_CHUNK || column < K) visit(k, column);
    }
  }

  Pack<T, WIDTH> packs_[STEPS][ROWS];
};

}  // namespace isokern
