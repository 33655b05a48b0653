// Faster than shared_tiles because a thread keeps 8 x 8 sums in registers. Sixteen loads from shared memory
// then feed 64 multiply-adds, where two fed one.
//@ TILE = 128
//@ DEPTH = 16
//@ constants(M, N, K, TILE, DEPTH)
//@ launch(gemm, grid=[cdiv(N, TILE), cdiv(M, TILE)], block=256, args=[a, b, c])
#include "_rungs.cuh"

extern "C" __global__ void __launch_bounds__(256) gemm(const float* a, const float* b, float* c) {
  __shared__ float tile_a[TILE][DEPTH], tile_b[DEPTH][TILE];
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  const int row = threadIdx.x / 16 * 8, column = threadIdx.x % 16 * 8;
  float sums[8][8] = {};
  for (int depth = 0; depth < K; depth += DEPTH) {
#pragma unroll
    for (int first = 0; first < TILE * DEPTH; first += 256) {
      const int i = first + threadIdx.x;
      tile_a[i / DEPTH][i % DEPTH] = load_one<M, K>(a, top + i / DEPTH, depth + i % DEPTH);
      tile_b[i / TILE][i % TILE] = load_one<K, N>(b, depth + i / TILE, left + i % TILE);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i / 8][i % 8] += tile_a[row + i / 8][k] * tile_b[k][column + i % 8];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; ++i)
    store_one<M, N>(c, top + row + i / 8, left + column + i % 8, sums[i / 8][i % 8]);
}
