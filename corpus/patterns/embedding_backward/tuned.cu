// Turns the scatter into a gather, so that the table is written once, with no clearing and no atomics on it.
// A block owns every BLOCKS-th row. It reads all the ids, and chains the tokens of each of its rows into a
// list; then a warp takes a slab of a row, and adds up its list. A table that is mostly zeros is written by
// a second launch, whose many small blocks write faster.
//
// A slab is PACKS packs for each lane of a warp. A row has as few slabs as MOST packs allow, all of one size.
//@ WIDTH = min(4, D & -D)
//@ MOST = tune(8 // WIDTH, 4)
//@ SLABS = cdiv(D, 32 * WIDTH * MOST)
//@ PACKS = cdiv(D, 32 * WIDTH * SLABS)
//
// The lists take a word for each of a block's rows, and one for each token.
//@ BLOCK = 1024
//@ BLOCKS = min(V, SMS)
//@ ROWS = cdiv(V, BLOCKS)
//@ require(ROWS + M <= 56 * 1024)
//@ constants(M, V, D, BLOCK, BLOCKS, ROWS, WIDTH, SLABS, PACKS)
//
// Where most rows have tokens, one launch does it all, with the lists in shared memory.
//@ SPARSE = V > M
//@ launch(chain_and_gather, grid=BLOCKS, block=BLOCK, shared=4 * (ROWS + M), args=[dy, ids, dtable],
//@        when=not SPARSE)
//
// Otherwise one launch leaves the lists in global memory,
//@ heads = scratch(i32, [V], when=SPARSE)
//@ links = scratch(i32, [M], when=SPARSE)
//@ launch(chain, grid=BLOCKS, block=BLOCK, shared=4 * ROWS, args=[dy, ids, heads, links], when=SPARSE)
//
// and another writes the table, with a warp for each slab.
//@ GATHER_WARPS = 4
//@ constants(GATHER_WARPS)
//@ launch(gather, grid=cdiv(V * SLABS, GATHER_WARPS), block=32 * GATHER_WARPS, overlap=True,
//@        args=[dy, heads, links, dtable], when=SPARSE)
#include <isokern/overlap.cuh>
#include <isokern/pack.cuh>
#include <isokern/shared.cuh>

using namespace isokern;
using T = __nv_bfloat16;

/// What follows the last token of a list.
constexpr int kEnd = -1;
constexpr int kFitsL2Bytes = 16 << 20;
/// What the port reads of dy and writes of the table.
constexpr long long BYTES = (2LL * M + 4LL * V) * D;
/// Tokens in flight at once.
constexpr int DEPTH = M > 2 * V ? 64 / (PACKS * WIDTH) : 2;

/// Lists the tokens of each of the block's rows: `heads[row]` is the first, and `links[token]` the next.
__device__ inline void chain_tokens(const T* dy, const long long* ids, int* heads, int* links) {
  constexpr int PAIR = pack_width<long long>(M);
  constexpr int LOADS = (M / PAIR + BLOCK - 1) / BLOCK;
  unsigned own[LOADS][PAIR];
#pragma unroll
  for (int k = 0; k < LOADS; ++k) {
    const auto pack = load_reused<PAIR>(ids + min(int(k * BLOCK + threadIdx.x) * PAIR, M - PAIR));
    for (int i = 0; i < PAIR; ++i) own[k][i] = pack.items[i];
  }
  // A gradient that fits in L2 can be on its way while the lists are built.
  if (sizeof(T) * M * D <= kFitsL2Bytes) prefetch_share(dy, (long long)M * D);
  for (int row = threadIdx.x; row < ROWS; row += BLOCK) heads[row] = kEnd;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < LOADS * PAIR; ++k) {
    const int token = (k / PAIR * BLOCK + threadIdx.x) * PAIR + k % PAIR;
    const unsigned id = own[k / PAIR][k % PAIR];
    if (token < M && id % BLOCKS == blockIdx.x) links[token] = atomicExch(&heads[id / BLOCKS], token);
  }
  __syncthreads();
}

/// A warp adds up one slab of the gradients of a list's tokens, and stores it in their row.
__device__ inline void gather_slab(const T* dy, int head, const int* links, int slab, float* row) {
  const int first = (slab * PACKS * 32 + threadIdx.x % 32) * WIDTH;
  const auto exists = [&](int k) { return D % (PACKS * 32 * WIDTH) == 0 || first + k * 32 * WIDTH < D; };

  float sums[PACKS][WIDTH] = {};
  for (int token = head; token != kEnd;) {
    Pack<T, WIDTH> packs[DEPTH][PACKS] = {};
#pragma unroll
    for (auto& of_token : packs) {
      const T* from = dy + token * (long long)D + first;
#pragma unroll
      for (int k = 0; k < PACKS; ++k) {
        if (token != kEnd && exists(k)) of_token[k] = load_streamed<WIDTH, BYTES>(from + k * 32 * WIDTH);
      }
      if (token != kEnd) token = links[token];
    }
#pragma unroll
    for (const auto& of_token : packs) {
#pragma unroll
      for (int i = 0; i < PACKS * WIDTH; ++i) sums[i / WIDTH][i % WIDTH] += of_token[i / WIDTH][i % WIDTH];
    }
  }
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (exists(k)) store_pack<WIDTH>(row + first + k * 32 * WIDTH, [&](int i) { return sums[k][i]; });
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    chain_and_gather(const T* dy, const long long* ids, float* dtable) {
  int* heads = dynamic_shared<int>();
  int* links = heads + ROWS;
  chain_tokens(dy, ids, heads, links);
  for (int slab = threadIdx.x / 32; slab < ROWS * SLABS; slab += BLOCK / 32) {
    const long long id = slab / SLABS * BLOCKS + blockIdx.x;
    if (id < V) gather_slab(dy, heads[slab / SLABS], links, slab % SLABS, dtable + id * D);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    chain(const T* dy, const long long* ids, int* heads, int* links) {
  let_next_start();
  int* own = dynamic_shared<int>();
  chain_tokens(dy, ids, own, links);
  for (int row = threadIdx.x; row * BLOCKS + blockIdx.x < V; row += BLOCK)
    heads[row * BLOCKS + blockIdx.x] = own[row];
}

extern "C" __global__ void __launch_bounds__(32 * GATHER_WARPS)
    gather(const T* dy, const int* heads, const int* links, float* dtable) {
  const unsigned slab = blockIdx.x * GATHER_WARPS + threadIdx.x / 32;
  const unsigned id = slab / SLABS;
  wait_for_previous();
  if (id < V) gather_slab(dy, heads[id], links, slab % SLABS, dtable + id * (long long)D);
}
