// Faster than double_buffered because nothing is left to wait for: copies run several steps ahead, and loads
// from shared memory one column ahead. The tile suits the size, and where tiles are too few to fill the
// device, a cluster splits K and adds its parts through shared memory.
//@ SIZE = tune(0 if M * N <= 256 * 256 else 1 if M <= 32 else 2 if M * N <= 512 * 512 else 3, 3, 4, 5, 6, 7, 8)
//@ TILE_M, TILE_N, THREAD_M, THREAD_N, RESIDENT = [[32, 32, 4, 4, 4], [32, 128, 8, 4, 2], [64, 64, 8, 4, 2],
//@     [128, 128, 8, 8, 2], [128, 128, 16, 8, 2], [128, 256, 16, 8, 1], [64, 128, 8, 8, 3],
//@     [128, 256, 8, 16, 1], [128, 128, 8, 16, 2]][SIZE]
//@ TILE_K = tune(16, 8)
//@ require(SIZE < 3 or M * N > 512 * 512)
//@ STAGES = 4
//@ WARPS = TILE_M * TILE_N // (32 * THREAD_M * THREAD_N)
//@ TILES = cdiv(M, TILE_M) * cdiv(N, TILE_N)
//@ SPLIT = min(split_parts(K, TILES * WARPS, 7 * SMS, 64, 32), 8)
//@ CHUNK = split_chunk(K, SPLIT, TILE_K)
//@ PARTS = cdiv(K, CHUNK)
//@ constants(M, N, K, TILE_M, TILE_N, TILE_K, THREAD_M, THREAD_N, RESIDENT, STAGES, CHUNK, PARTS)
//@ launch(gemm, grid=TILES * PARTS, block=32 * WARPS, cluster=PARTS,
//@        shared=4 * max(STAGES * TILE_K * (TILE_M + TILE_N + 8), TILE_M * TILE_N if PARTS > 1 else 0),
//@        args=[a, b, c])
#include <isokern/cluster.cuh>
#include <isokern/float_tile.cuh>
#include <isokern/tile_order.cuh>

using namespace isokern;
using Tile = FloatTile<TILE_M, TILE_N, TILE_K, THREAD_M, THREAD_N, STAGES>;

/// Every block leaves its sums in its shared memory, then adds up and stores a share of everyone's.
__device__ inline void store_sum_of_parts(const Tile& tile, float* c, Corner corner) {
  constexpr int ACROSS = THREAD_N / 4, FOURS = THREAD_M * ACROSS;
  float4* mine = dynamic_shared<float4>() + threadIdx.x;
#pragma unroll
  for (int i = 0; i < FOURS; ++i) mine[i * Tile::THREADS] = tile.four(i / ACROSS, i % ACROSS * 4);
  cluster_sync();
#pragma unroll
  for (int first = 0; first < FOURS; first += PARTS) {
    const int i = first + cluster_rank();
    if (FOURS % PARTS != 0 && i >= FOURS) break;
    float4 sum = {};
#pragma unroll
    for (int rank = 0; rank < PARTS; ++rank) {
      const float4 part = in_block(mine, rank)[i * Tile::THREADS];
      sum.x += part.x, sum.y += part.y, sum.z += part.z, sum.w += part.w;
    }
    Tile::store_four<M, N>(c, corner.row + Tile::row(i / ACROSS),
                           corner.column + Tile::column(i % ACROSS * 4), sum);
  }
  cluster_arrive_relaxed();
  cluster_wait();
}

extern "C" __global__ void __launch_bounds__(Tile::THREADS, RESIDENT)
    gemm(const float* a, const float* b, float* c) {
  const Corner corner = corner_of<M, N, TILE_M, TILE_N, 16>(blockIdx.x / PARTS);
  const long long start = blockIdx.x % PARTS * CHUNK;
  const Tile::TransposingCopy<TILE_M, K> from_a(a + corner.row * (long long)K + start,
                                                M % TILE_M == 0 ? TILE_M : M - corner.row);
  const Tile::StraightCopy<N> from_b(b + start * N + corner.column,
                                     N % TILE_N == 0 ? TILE_N : N - corner.column);
  Tile tile;
  tile.accumulate<K % TILE_K != 0>(
      from_a, from_b, min(CHUNK, K - int(start)), [](float x, float y, float sum) { return fmaf(x, y, sum); },
      [](const Tile::Stage&) {});
  if constexpr (PARTS > 1) {
    store_sum_of_parts(tile, c, corner);
  } else {
    tile.store<M, N>(c, corner.row, corner.column);
  }
}
