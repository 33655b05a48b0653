// One block for each multiprocessor counts in shared memory. Bytes arrive faster than atomics with bank
// conflicts could count them, so for those each lane has a copy of the bins in a bank of its own. The launch
// that clears the result overlaps the counting, which waits for it only at the end.
//@ BLOCK = tune(1024, 512)
//@ DEPTH = tune(2, 1, 4)
//@ WAVES = tune(1, 2)
//@ COPIES = 32 if itemsize(T) == 1 else 1
//@ BLOCKS = min(WAVES * SMS, cdiv(N * itemsize(T), 16 * DEPTH * BLOCK))
//@ require(BINS <= 56 * 1024 and N < 2**31)
//@ constants(T, N, BINS, BLOCK, DEPTH, COPIES, BLOCKS)
//@ launch(clear, grid=cdiv(BINS, 256), block=256, args=[counts])
//@ launch(count, grid=BLOCKS, block=BLOCK, shared=4 * BINS * COPIES, args=[x, counts], overlap=True)
#include <isokern/overlap.cuh>
#include <isokern/pack.cuh>
#include <isokern/shared.cuh>

using namespace isokern;

constexpr int WIDTH = 16 / sizeof(T), PACKS = N / WIDTH, THREADS = BLOCKS * BLOCK;

extern "C" __global__ void clear(unsigned long long* counts) {
  let_next_start();
  const int bin = blockIdx.x * blockDim.x + threadIdx.x;
  if (bin < BINS) counts[bin] = 0;
}

extern "C" __global__ void __launch_bounds__(BLOCK) count(const T* x, unsigned long long* counts) {
  unsigned* bins = dynamic_shared<unsigned>();
  const auto tally = [&](T value) { atomicAdd(&bins[unsigned(value) * COPIES + threadIdx.x % COPIES], 1); };
  const int thread = blockIdx.x * BLOCK + threadIdx.x;

  Pack<T, WIDTH> ahead[DEPTH] = {};
  const auto load = [&](int k, int pack) {
    if (pack < PACKS) ahead[k] = load_once<WIDTH>(x + pack * WIDTH);
  };
#pragma unroll
  for (int k = 0; k < DEPTH; ++k) load(k, thread + k * THREADS);
  for (int i = threadIdx.x; i < BINS * COPIES; i += BLOCK) bins[i] = 0;
  __syncthreads();

  for (int first = thread; first < PACKS; first += DEPTH * THREADS) {
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      const Pack<T, WIDTH> pack = ahead[k];
      load(k, first + (k + DEPTH) * THREADS);
      if (first + k * THREADS >= PACKS) break;
#pragma unroll
      for (T value : pack.items) tally(value);
    }
  }
  if (thread < N % WIDTH) tally(x[PACKS * WIDTH + thread]);
  __syncthreads();

  wait_for_previous();
  for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) {
    unsigned total = 0;
#pragma unroll
    for (int copy = 0; copy < COPIES; ++copy) total += bins[bin * COPIES + (copy + bin) % COPIES];
    atomicAdd(&counts[bin], total);
  }
}
