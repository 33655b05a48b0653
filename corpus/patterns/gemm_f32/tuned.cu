// Faster than double_buffered because nothing is left to wait for: copies run several steps ahead, and loads
// from shared memory one column ahead. The tile suits the size, and K is split where tiles are too few to
// keep the device evenly busy. A few parts meet in a cluster's shared memory; many, in an overlapped second
// launch.
//
// The tile, a thread's share of it, and the most parts of K, for each of four kinds of product.
//@ FLAT = [32, 128, 8, 4, 16]
//@ SMALL = [32, 32, 4, 4, 4]
//@ MEDIUM = [64, 64, 8, 4, 2]
//@ LARGE = [64, 128, 8, 8, 2]
//@ SIZE = 0 if M <= 32 and K >= 512 else 1 if M * N <= 256 * 256 else 2 if M * N <= 512 * 512 else 3
//@ TILE_M, TILE_N, THREAD_M, THREAD_N, MOST_PARTS = [FLAT, SMALL, MEDIUM, LARGE][SIZE]
//@ TILES = cdiv(M, TILE_M) * cdiv(N, TILE_N)
//@ TILE_K = tune(8 if SIZE == 3 and TILES <= SMS else 16, 8, 16)
//
// Split K until each multiprocessor has eight blocks. Clusters of more than four load the device unevenly.
//@ WANTED = split_parts(K, TILES, 8 * SMS, min_k=64, min_part=32)
//
// Large tiles take three parts if the busiest multiprocessor then has less to do. It needs two blocks to be
// busy at all, and a part's start and end cost as much as ENDS of K. A deep product of few tiles may have as
// many parts as give each multiprocessor two.
//@ ENDS = 64
//@ IN_TWO = max(2, cdiv(2 * TILES, SMS)) * (K / 2 + ENDS)
//@ IN_THREE = max(2, cdiv(3 * TILES, SMS)) * (K / 3 + ENDS)
//@ EVEN = 3 if SIZE == 3 and TILES < 2 * SMS and IN_THREE < IN_TWO else MOST_PARTS
//@ ALLOWED = max(EVEN, min(16, 2 * SMS // TILES) if K >= 1024 else 1)
//@ CHUNK = split_chunk(K, min(WANTED, ALLOWED), TILE_K)
//@ PARTS = cdiv(K, CHUNK)
//@ CLUSTER = PARTS if PARTS <= min(4, MAX_CLUSTER) else 1
//@ parts = scratch(f32, [PARTS, M, N], when=PARTS > CLUSTER)
//
// Multiply. Shared memory holds the stages, with both tiles padded, and later a cluster's sums.
//@ STAGES = 4
//@ PADDING = 4
//@ WORDS_FOR_STAGES = STAGES * TILE_K * (TILE_M + TILE_N + 2 * PADDING)
//@ WORDS_FOR_SUMS = TILE_M * TILE_N if CLUSTER > 1 else 0
//@ constants(M, N, K, TILE_M, TILE_N, TILE_K, THREAD_M, THREAD_N, STAGES, CHUNK, PARTS, CLUSTER)
//@ launch(gemm, grid=TILES * PARTS, block=TILE_M * TILE_N // (THREAD_M * THREAD_N), cluster=CLUSTER,
//@        shared=4 * max(WORDS_FOR_STAGES, WORDS_FOR_SUMS), args=[a, b, parts if PARTS > CLUSTER else c])
//
// Add up the parts, if they were too many for a cluster.
//@ ADD_BLOCK = 256
//@ constants(ADD_BLOCK)
//@ launch(add_parts, grid=cdiv(M * N, ADD_BLOCK), block=ADD_BLOCK, args=[parts, c], overlap=True,
//@        when=PARTS > CLUSTER)
#include <isokern/cluster.cuh>
#include <isokern/float_tile.cuh>
#include <isokern/overlap.cuh>
#include <isokern/tile_order.cuh>

using namespace isokern;
using Tile = FloatTile<TILE_M, TILE_N, TILE_K, THREAD_M, THREAD_N, STAGES>;

/// The blocks that must fit on a multiprocessor, which bounds their registers.
constexpr int kResident = 3;
/// The rows of tiles in a band of corner_of().
constexpr int kBand = 16;

/// Every block leaves its sums in its shared memory, then adds up and stores a share of everyone's.
__device__ inline void store_sum_of_parts(const Tile& tile, float* c, Corner corner) {
  constexpr int ACROSS = THREAD_N / 4;
  constexpr int FOURS = THREAD_M * ACROSS;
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
  // A block must not end while others read its shared memory.
  cluster_arrive_relaxed();
  cluster_wait();
}

extern "C" __global__ void __launch_bounds__(Tile::THREADS, kResident)
    gemm(const float* a, const float* b, float* c) {
  const Corner corner = corner_of<M, N, TILE_M, TILE_N, kBand>(blockIdx.x / PARTS);
  const long long part = blockIdx.x % PARTS;
  const long long start = part * CHUNK;
  const Tile::TransposingCopy<TILE_M, K> from_a(a + corner.row * (long long)K + start,
                                                M % TILE_M == 0 ? TILE_M : M - corner.row);
  const Tile::StraightCopy<N> from_b(b + start * N + corner.column,
                                     N % TILE_N == 0 ? TILE_N : N - corner.column);

  const auto multiply_add = [](float x, float y, float sum) { return fmaf(x, y, sum); };
  const auto inspect_nothing = [](const Tile::Stage&) {};
  Tile tile;
  tile.accumulate<K % TILE_K != 0>(from_a, from_b, min(CHUNK, K - int(start)), multiply_add, inspect_nothing);

  if constexpr (PARTS > CLUSTER) let_next_start();
  if constexpr (CLUSTER > 1) {
    store_sum_of_parts(tile, c, corner);
  } else {
    tile.store<M, N>(c + part * M * N, corner.row, corner.column);
  }
}

extern "C" __global__ void __launch_bounds__(ADD_BLOCK) add_parts(const float* parts, float* c) {
  const long long count = (long long)M * N;
  const long long i = blockIdx.x * (long long)ADD_BLOCK + threadIdx.x;
  wait_for_previous();
  if (i >= count) return;
  float sum = 0;
#pragma unroll
  for (int part = 0; part < PARTS; ++part) sum += parts[part * count + i];
  c[i] = sum;
}
