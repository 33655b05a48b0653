// One block for each multiprocessor counts in shared memory, and a second launch adds the blocks' counts, so
// nothing in global memory is cleared or atomic. Bytes arrive faster than atomics with bank conflicts could
// count them, so for those each lane has a copy of the bins in a bank of its own. Bins that do
// not fit shared memory are cut into slices, whose blocks each read all of the input.
//@ BLOCK = tune(512 if N < 2**20 else 1024, 512, 1024)
//@ DEPTH = tune(4 if BINS > 1024 else 2, 2, 3, 4)
//@ COPIES = 32 if itemsize(T) == 1 else 1
//@ SLICES = cdiv(BINS, MAX_SHARED // (4 * COPIES))
//@ SPAN = cdiv(BINS, SLICES)
//@ BLOCKS = min(max(1, SMS // SLICES), cdiv(N * itemsize(T), 16 * DEPTH * BLOCK))
//@ require(N < 2**31)
//@ constants(T, N, BINS, SPAN, BLOCK, DEPTH, COPIES, BLOCKS)
//@ partial = scratch(i32, [BLOCKS, BINS])
//@ launch(count, grid=[BLOCKS, SLICES], block=BLOCK, shared=4 * SPAN * COPIES, args=[x, partial])
//@ launch(add_blocks, grid=cdiv(BINS, 32), block=256, args=[partial, counts], overlap=True)
#include <isokern/overlap.cuh>
#include <isokern/pack.cuh>
#include <isokern/shared.cuh>

using namespace isokern;

constexpr int WIDTH = 16 / sizeof(T), PACKS = N / WIDTH, THREADS = BLOCKS * BLOCK;

/// Given a pack of bytes, the compiler would move each to a register of its own as soon as it was loaded.
using Words = Pack<unsigned, 4>;

__device__ inline unsigned element(const Words& words, int i) {
  static_assert(sizeof(T) != 2);
  const unsigned word = words.items[i * sizeof(T) / 4];
  return sizeof(T) == 1 ? __byte_perm(word, 0, 0x4440 + i % 4) : word;
}

extern "C" __global__ void __launch_bounds__(BLOCK) count(const T* x, unsigned* partial) {
  let_next_start();
  unsigned* bins = dynamic_shared<unsigned>();
  unsigned* own = bins + threadIdx.x % COPIES;
  const int lowest = SPAN == BINS ? 0 : blockIdx.y * SPAN;
  const auto tally = [&](unsigned value) {
    if (SPAN == BINS || value - lowest < SPAN) atomicAdd(own + (value - lowest) * COPIES, 1);
  };
  const int thread = blockIdx.x * BLOCK + threadIdx.x;

  Words ahead[DEPTH] = {};
  const auto load = [&](int k, int pack) {
    if (pack < PACKS) ahead[k] = load_once<4>(reinterpret_cast<const unsigned*>(x) + pack * 4LL);
  };
#pragma unroll
  for (int k = 0; k < DEPTH; ++k) load(k, thread + k * THREADS);
#pragma unroll
  for (int i = 0; i < SPAN * COPIES; i += BLOCK) {
    if (i + BLOCK <= SPAN * COPIES || i + threadIdx.x < SPAN * COPIES) bins[i + threadIdx.x] = 0;
  }
  __syncthreads();

  for (int first = thread; first < PACKS; first += DEPTH * THREADS) {
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      const Words pack = ahead[k];
      load(k, first + (k + DEPTH) * THREADS);
      if (first + k * THREADS >= PACKS) break;
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) tally(element(pack, i));
    }
  }
  if (thread < N % WIDTH) tally(x[PACKS * WIDTH + thread]);
  __syncthreads();

  for (int bin = threadIdx.x; bin < min(SPAN, BINS - lowest); bin += BLOCK) {
    unsigned total = 0;
#pragma unroll
    for (int copy = 0; copy < COPIES; ++copy) total += bins[bin * COPIES + (copy + bin) % COPIES];
    partial[blockIdx.x * BINS + lowest + bin] = total;
  }
}

/// A block takes 32 bins, and its eight warps share out the partial counts.
extern "C" __global__ void __launch_bounds__(256) add_blocks(const unsigned* partial, long long* counts) {
  __shared__ unsigned of_warp[8][32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, bin = blockIdx.x * 32 + lane;
  partial += min(bin, BINS - 1);
  wait_for_previous();
  unsigned total = 0;
#pragma unroll
  for (int first = 0; first < BLOCKS; first += 8) {
    const unsigned part = __ldcg(partial + min(first + warp, BLOCKS - 1) * BINS);
    total += first + warp < BLOCKS ? part : 0;
  }
  of_warp[warp][lane] = total;
  __syncthreads();
  if (warp > 0 || bin >= BINS) return;
#pragma unroll
  for (int other = 1; other < 8; ++other) total += of_warp[other][lane];
  counts[bin] = total;
}
