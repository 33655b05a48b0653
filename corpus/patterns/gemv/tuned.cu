// Each warp asks for all its weights at once, a few packs for each lane, and is then done: the kernel streams
// as a copy does. Rows are split until there are many waves of such warps, and the parts meet in their block.
//@ ROWS = tune(2 if K > 8192 else 1, 1, 2)
//@ LEAST = tune(4, 8)
//@ STEP = 32 * min(16 // itemsize(T), K & -K)
//@ WANTED = split_parts(K, cdiv(N, ROWS), 1024 * SMS, 2 * LEAST * STEP, LEAST * STEP)
//@ CHUNK = min(8 * STEP, split_chunk(K, min(WANTED, 32), STEP))
//@ PARTS = cdiv(K, CHUNK)
//@ TEAMS = max(1, 4 // PARTS)
//@ BLOCK = 32 * PARTS * TEAMS
//@ require(PARTS <= 32)
//@ constants(T, N, K, CHUNK, ROWS, TEAMS, BLOCK)
//@ launch(gemv, grid=cdiv(N, ROWS * TEAMS), block=BLOCK, args=[x, weight, y])
#include <isokern/gemv.cuh>

using namespace isokern;
using Rows = TeamRows<T, K, CHUNK, ROWS, TEAMS>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) gemv(const T* x, const T* weight, T* y) {
  const int first = Rows::team() * ROWS;
  const Rows rows([&](int r) { return weight + min(first + r, N - 1) * (long long)K; });
  const auto sums = Rows::total(rows.times([&](int column) { return load_reused<Rows::WIDTH>(x + column); }));
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    if (Rows::member() == r && first + r < N) y[first + r] = T(sums[r]);
  }
}
