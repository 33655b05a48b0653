// Faster than coalesced because a block copies square tiles of a and b to shared memory, and uses each
// element there 32 times for one load from global memory.
//@ TILE = 32
//@ constants(M, N, K, TILE)
//@ launch(gemm, grid=[cdiv(N, TILE), cdiv(M, TILE)], block=[TILE, TILE], args=[a, b, c])
#include "_rungs.cuh"

extern "C" __global__ void __launch_bounds__(TILE* TILE) gemm(const float* a, const float* b, float* c) {
  __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int depth = 0; depth < K; depth += TILE) {
    tile_a[y][x] = load_one<M, K>(a, row, depth + x);
    tile_b[y][x] = load_one<K, N>(b, depth + y, column);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  store_one<M, N>(c, row, column, sum);
}
