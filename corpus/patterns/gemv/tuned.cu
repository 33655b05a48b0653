// Each warp asks for all its weights at once, a few packs for each lane, and is then done: the kernel streams
// as a copy does. Rows are split until there are many waves of such warps, and the parts meet in their block.
//
// A warp loads a step of 32 packs at a time. `K & -K` is the greatest power of two that divides K.
//@ ROWS = tune(2 if K > 8192 or K % 4 != 0 else 1, 1, 2)
//@ WIDTH = min(16 // itemsize(T), K & -K)
//@ STEP = 32 * WIDTH
//
// Its chunk of a row is at least LEAST steps, and no more than its registers hold. Narrow packs take more
// steps.
//@ LEAST = tune(4 if WIDTH * itemsize(T) >= 8 else 16, 4, 8)
//@ MOST = 8 if WIDTH * itemsize(T) >= 8 else 32
//@ MANY_WARPS = 1024 * SMS
//@ WANTED = split_parts(K, cdiv(N, ROWS), MANY_WARPS, min_k=2 * LEAST * STEP, min_part=LEAST * STEP)
//@ CHUNK = min(MOST * STEP, split_chunk(K, min(WANTED, 32), STEP))
//@ PARTS = cdiv(K, CHUNK)
//
// Multiply. A team has a warp for each part, and small teams share a block of up to four warps.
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
