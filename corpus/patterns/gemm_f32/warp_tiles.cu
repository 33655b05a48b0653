// Faster than vector_loads because a warp takes a compact 32 x 64 of the tile, and a thread's sums are four
// squares spread across that. A warp's load is then at most 128 bytes in a row, which meet no bank twice.
//@ TILE = 128
//@ DEPTH = 16
//@ constants(M, N, K, TILE, DEPTH)
//@ launch(gemm, grid=[cdiv(N, TILE), cdiv(M, TILE)], block=256, args=[a, b, c])
#include "_rungs.cuh"

extern "C" __global__ void __launch_bounds__(256, 2) gemm(const float* a, const float* b, float* c) {
  __shared__ __align__(16) float tile_a[DEPTH][TILE + 4], tile_b[DEPTH][TILE];
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int row = warp / 2 * 32 + lane / 16 * 8 + lane % 2 * 4, column = warp % 2 * 64 + lane / 2 % 8 * 4;
  Four sums[8][2] = {};
  for (int depth = 0; depth < K; depth += DEPTH) {
#pragma unroll
    for (int first = 0; first < TILE * DEPTH; first += 4 * 256) {
      const int i = first + 4 * threadIdx.x;
      const Four four = load_four<M, K>(a, top + i / DEPTH, depth + i % DEPTH);
      for (int j = 0; j < 4; ++j) tile_a[i % DEPTH + j][i / DEPTH] = four.items[j];
      four_at(tile_b[i / TILE][i % TILE]) = load_four<K, N>(b, depth + i / TILE, left + i % TILE);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      const Four from_a[2] = {four_at(tile_a[k][row]), four_at(tile_a[k][row + 16])};
      const Four from_b[2] = {four_at(tile_b[k][column]), four_at(tile_b[k][column + 32])};
      add_outer_product(sums, from_a, from_b);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 16; ++i)
    store_four<M, N>(c, top + row + i / 8 * 16 + i / 2 % 4, left + column + i % 2 * 32, sums[i / 2][i % 2]);
}
