// Faster than register_tiles because every load moves 16 bytes, so there are a quarter as many. For that, a
// is transposed on its way to shared memory, which puts a thread's eight rows side by side.
//@ TILE = 128
//@ DEPTH = 16
//@ constants(M, N, K, TILE, DEPTH)
//@ launch(gemm, grid=[cdiv(N, TILE), cdiv(M, TILE)], block=256, args=[a, b, c])
#include "_rungs.cuh"

extern "C" __global__ void __launch_bounds__(256, 2) gemm(const float* a, const float* b, float* c) {
  __shared__ __align__(16) float tile_a[DEPTH][TILE + 4], tile_b[DEPTH][TILE];
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  const int row = threadIdx.x / 16 * 8, column = threadIdx.x % 16 * 8;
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
      const Four from_a[2] = {four_at(tile_a[k][row]), four_at(tile_a[k][row + 4])};
      const Four from_b[2] = {four_at(tile_b[k][column]), four_at(tile_b[k][column + 4])};
      add_outer_product(sums, from_a, from_b);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 16; ++i)
    store_four<M, N>(c, top + row + i / 2, left + column + i % 2 * 4, sums[i / 2][i % 2]);
}
