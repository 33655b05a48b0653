// Splits the rows just enough to fill the device, with many 16-byte loads in flight in each thread. That
// leaves few partial sums, and the launch that finishes them reads them all at once, not one after another.
//@ BLOCK = tune(512, 256, 1024)
//@ WAVES = tune(2, 1, 4)
//@ DEPTH = tune(16, 4, 8)
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ TILES = cdiv(N, 32 * WIDTH)
//@ CHUNK = split_chunk(M, split_parts(M, TILES, WAVES * SMS, 256, 128), BLOCK // 32)
//@ PARTS = cdiv(M, CHUNK)
//@ constants(M, N, BLOCK, DEPTH, WIDTH, CHUNK, PARTS)
//@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
//@ launch(sum_parts, grid=[TILES, PARTS], block=BLOCK, args=[x, partial if PARTS > 1 else y])
//@ launch(finish, grid=cdiv(N, 8 * WIDTH), block=256, args=[partial, y], when=PARTS > 1)
#include <isokern/pack.cuh>

using namespace isokern;

/// Sums rows `first` to `end` of the block's LANES * WIDTH columns. Each group of LANES threads takes every
/// so many rows, and the groups' sums meet in shared memory.
template <int THREADS, int LANES>
__device__ inline void sum_rows(const float* x, int first, int end, float* sums) {
  constexpr int GROUPS = THREADS / LANES, COLUMNS = LANES * WIDTH;
  __shared__ __align__(16) float of_group[GROUPS][COLUMNS];
  const int group = threadIdx.x / LANES, offset = threadIdx.x % LANES * WIDTH;
  const int column = blockIdx.x * COLUMNS + offset;

  float own[WIDTH] = {};
  for (int row = first + group; row < end && column < N; row += DEPTH * GROUPS) {
    Pack<float, WIDTH> packs[DEPTH] = {};
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      const long long at = row + k * GROUPS;
      if (at < end) packs[k] = load_once<WIDTH>(x + at * N + column);
    }
#pragma unroll
    for (const auto& pack : packs) {
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) own[i] += pack[i];
    }
  }
  store_pack<WIDTH>(&of_group[group][offset], [&](int i) { return own[i]; });
  __syncthreads();

  if (threadIdx.x >= COLUMNS || blockIdx.x * COLUMNS + threadIdx.x >= N) return;
  float sum = 0;
#pragma unroll
  for (int g = 0; g < GROUPS; ++g) sum += of_group[g][threadIdx.x];
  sums[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(BLOCK) sum_parts(const float* x, float* partial) {
  const int first = blockIdx.y * CHUNK;
  sum_rows<BLOCK, 32>(x, first, min(first + CHUNK, M), partial + blockIdx.y * (long long)N);
}

extern "C" __global__ void __launch_bounds__(256) finish(const float* partial, float* y) {
  sum_rows<256, 8>(partial, 0, PARTS, y);
}
