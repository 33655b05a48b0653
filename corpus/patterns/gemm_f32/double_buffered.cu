// Faster than warp_tiles because the next tiles are copied, asynchronously and into a second buffer, while
// this pair is multiplied. No warp waits for global memory, and a step has one barrier, not two.
//@ TILE = 128
//@ DEPTH = 16
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ constants(M, N, K, TILE, DEPTH, WIDTH)
//@ launch(gemm, grid=[cdiv(N, TILE), cdiv(M, TILE)], block=256, args=[a, b, c])
#include <isokern/async_copy.cuh>

#include "_rungs.cuh"

using namespace isokern;

extern "C" __global__ void __launch_bounds__(256, 2) gemm(const float* a, const float* b, float* c) {
  __shared__ __align__(16) float tile_a[2][DEPTH][TILE + 4], tile_b[2][DEPTH][TILE];
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int row = warp / 2 * 32 + lane / 16 * 8 + lane % 2 * 4, column = warp % 2 * 64 + lane / 2 % 8 * 4;

  const auto fetch = [&](int buffer, int depth) {
    // A copy cannot scatter its bytes, so a is transposed one element at a time.
    const int r = threadIdx.x / DEPTH, k = threadIdx.x % DEPTH;
    const float* from_a = a + (top + r) * (long long)K + depth + k;
#pragma unroll
    for (int i = 0; i < TILE; i += 256 / DEPTH)
      copy_async<4>(&tile_a[buffer][k][r + i], from_a + i * (long long)K, top + r + i < M && depth + k < K);
    const int down = threadIdx.x * WIDTH / TILE, across = threadIdx.x * WIDTH % TILE;
    const float* from_b = b + (depth + down) * (long long)N + left + across;
#pragma unroll
    for (int i = 0; i < DEPTH; i += 256 * WIDTH / TILE) {
      const bool inside = depth + down + i < K && left + across < N;
      copy_async<4 * WIDTH>(&tile_b[buffer][down + i][across], from_b + i * (long long)N, inside);
    }
    commit_copies();
  };

  Four sums[8][2] = {};
  fetch(0, 0);
#pragma unroll 1
  for (int depth = 0, buffer = 0; depth < K; depth += DEPTH, buffer ^= 1) {
    wait_for_copies();
    __syncthreads();
    if (depth + DEPTH < K) fetch(buffer ^ 1, depth + DEPTH);
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      const Four from_a[2] = {four_at(tile_a[buffer][k][row]), four_at(tile_a[buffer][k][row + 16])};
      const Four from_b[2] = {four_at(tile_b[buffer][k][column]), four_at(tile_b[buffer][k][column + 32])};
      add_outer_product(sums, from_a, from_b);
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i)
    store_four<M, N>(c, top + row + i / 8 * 16 + i / 2 % 4, left + column + i % 2 * 32, sums[i / 2][i % 2]);
}
