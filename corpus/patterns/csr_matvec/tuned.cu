// A block owns a run of rows, and its warps stream their entries in equal chunks that ignore where rows end,
// so no long row holds a warp up. A chunk's products go to shared memory, and are summed there row by row.
// A vector that fits is kept there too: a gather costs a few bank conflicts, and not a cache line a lane.
//@ CHUNK = tune(256, 128, 512)
//@ BLOCK = tune(1024, 512)
//@ WAVES = tune(1, 2)
//@ ROWS = min(4096, max(32, cdiv(R, WAVES * SMS)))
//@ LANES = min(32, next_pow2(cdiv(E, 8 * R)))
//@ STAGED = C if C <= 24 * 1024 else 0
//@ constants(R, C, E, CHUNK, BLOCK, ROWS, LANES, STAGED)
//@ launch(multiply, grid=cdiv(R, ROWS), block=BLOCK, shared=4 * (BLOCK // 32 * CHUNK + STAGED),
//@        args=[offsets, columns, values, x, y])
#include <isokern/pack.cuh>
#include <isokern/reduce.cuh>
#include <isokern/shared.cuh>

using namespace isokern;

constexpr int WIDTH = pack_width<float>(E), PACKS = CHUNK / 32 / WIDTH, WARPS = BLOCK / 32;

/// The last of the block's rows that starts at or before an entry, or else the first.
__device__ inline int row_of(const int* starts, int entry) {
  int row = 0;
#pragma unroll
  for (int step = 2048; step > 0; step /= 2) {
    if (step < ROWS && starts[min(row + step, ROWS)] <= entry) row += step;
  }
  return row;
}

/// Each group of LANES lanes takes a row's share of the chunk that begins at entry `first`.
__device__ inline void add_to_rows(const float* products, int first, const int* starts, float* sums) {
  const int lane = threadIdx.x % 32;
  for (int base = row_of(starts, first); base < ROWS && starts[base] < first + CHUNK; base += 32 / LANES) {
    const int row = base + lane / LANES;
    const int begin = max(starts[min(row, ROWS)] - first, 0),
              end = min(starts[min(row + 1, ROWS)] - first, CHUNK);
    float sum = 0;
#pragma unroll 4
    for (int i = begin + lane % LANES; i < end; i += LANES) sum += products[i];
    sum = warp_reduce<LANES>(sum, Sum{});
    if (lane % LANES == 0 && begin < end) atomicAdd(&sums[row], sum);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    multiply(const int* offsets, const int* columns, const float* values, const float* x, float* y) {
  __shared__ int starts[ROWS + 1];
  __shared__ float sums[ROWS];
  const int warp = threadIdx.x / 32, own = threadIdx.x % 32 * WIDTH, top = blockIdx.x * ROWS;
  float* products = dynamic_shared<float>() + warp * CHUNK;
  float* staged = dynamic_shared<float>() + WARPS * CHUNK;
  const int begin = __ldg(offsets + top), end = __ldg(offsets + min(top + ROWS, R));

  if (STAGED == 0) prefetch_share(x, C);
  constexpr int RUN = pack_width<float>(C);
#pragma unroll
  for (int i = 0; i < STAGED; i += BLOCK * RUN) {
    const int at = i + threadIdx.x * RUN;
    if (at < STAGED) *reinterpret_cast<Pack<float, RUN>*>(staged + at) = load_reused<RUN>(x + at);
  }

  Pack<int, WIDTH> where[PACKS];
  Pack<float, WIDTH> entries[PACKS];
  const auto load_chunk = [&](int first) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const int at = first + k * 32 * WIDTH + own;
      where[k] = at < end ? load_once<WIDTH>(columns + at) : Pack<int, WIDTH>{};
      entries[k] = at < end ? load_once<WIDTH>(values + at) : Pack<float, WIDTH>{};
    }
  };
  // Chunks start on cache lines. What that takes in of the previous block's entries is in none of these rows.
  int first = begin / 32 * 32 + warp * CHUNK;
  load_chunk(first);
#pragma unroll
  for (int i = 0; i <= ROWS; i += BLOCK) {
    const int row = i + threadIdx.x;
    if (row <= ROWS) starts[row] = __ldg(offsets + min(top + row, R));
    if (row < ROWS) sums[row] = 0;
  }
  __syncthreads();

  for (; first < end; first += WARPS * CHUNK) {
    float terms[PACKS][WIDTH];
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
#pragma unroll
      for (int i = 0; i < WIDTH; ++i)
        terms[k][i] = entries[k][i] * (STAGED ? staged[where[k].items[i]] : __ldg(x + where[k].items[i]));
    }
    load_chunk(first + WARPS * CHUNK);
#pragma unroll
    for (int k = 0; k < PACKS; ++k)
      store_pack<WIDTH>(products + k * 32 * WIDTH + own, [&](int i) { return terms[k][i]; });
    __syncwarp();
    add_to_rows(products, first, starts, sums);
    __syncwarp();
  }
  __syncthreads();
  for (int row = threadIdx.x; row < ROWS && top + row < R; row += BLOCK) y[top + row] = sums[row];
}
