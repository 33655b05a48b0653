// Turns the scatter into a gather, so that the table is written once, with no clearing and no atomics on it.
// A block owns every BLOCKS-th row. It reads all the ids, and chains the tokens of each of its rows into a
// list in shared memory; then a warp takes a slab of a row, and adds up its list.
//@ BLOCK = tune(1024, 512)

//@ MOST = tune(2 if M > 2 * V else 4, 1, 2, 4)
//@ BLOCKS = min(V, SMS)
//@ ROWS = cdiv(V, BLOCKS)
//@ WIDTH = 4 if D % 4 == 0 else 1
//@ SLABS = cdiv(D, 32 * WIDTH * MOST)
//@ PACKS = cdiv(D, 32 * WIDTH * SLABS)
//@ require(ROWS + M <= 56 * 1024)
//@ constants(M, V, D, BLOCK, BLOCKS, ROWS, WIDTH, SLABS, PACKS)
//@ launch(gather, grid=BLOCKS, block=BLOCK, shared=4 * (ROWS + M), args=[dy, ids, dtable])
#include <isokern/pack.cuh>
#include <isokern/shared.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int kEnd = -1;
/// Tokens in flight at once.
constexpr int DEPTH = M > 2 * V ? 16 / PACKS : 2;

__device__ inline void chain_tokens(const T* dy, const long long* ids, int* heads, int* links) {
  constexpr int PAIR = pack_width<long long>(M), LOADS = (M / PAIR + BLOCK - 1) / BLOCK;
  unsigned own[LOADS][PAIR];
#pragma unroll
  for (int k = 0; k < LOADS; ++k) {
    const auto pack = load_reused<PAIR>(ids + min(int(k * BLOCK + threadIdx.x) * PAIR, M - PAIR));
    for (int i = 0; i < PAIR; ++i) own[k][i] = pack.items[i];
  }
  // A gradient that fits in L2 can be on its way while the lists are built.
  if (sizeof(T) * M * D <= 16 << 20) prefetch_share(dy, (long long)M * D);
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

extern "C" __global__ void __launch_bounds__(BLOCK) gather(const T* dy, const long long* ids, float* dtable) {
  int* heads = dynamic_shared<int>();
  int* links = heads + ROWS;
  chain_tokens(dy, ids, heads, links);

  for (int slab = threadIdx.x / 32; slab < ROWS * SLABS; slab += BLOCK / 32) {
    const long long id = slab / SLABS * BLOCKS + blockIdx.x;
    if (id >= V) return;
    const int first = (slab % SLABS * PACKS * 32 + threadIdx.x % 32) * WIDTH;
    const auto exists = [&](int k) { return D % (PACKS * 32 * WIDTH) == 0 || first + k * 32 * WIDTH < D; };

    float sums[PACKS][WIDTH] = {};
    for (int token = heads[slab / SLABS]; token != kEnd;) {
      Pack<T, WIDTH> packs[DEPTH][PACKS] = {};
#pragma unroll
      for (auto& of_token : packs) {
#pragma unroll
        for (int k = 0; k < PACKS; ++k) {
          if (token != kEnd && exists(k))
            of_token[k] = load_streamed<WIDTH, (2LL * M + 4LL * V) * D>(dy + token * (long long)D + first +
                                                                        k * 32 * WIDTH);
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
      if (exists(k))
        store_pack<WIDTH>(dtable + id * D + first + k * 32 * WIDTH, [&](int i) { return sums[k][i]; });
    }
  }
}
