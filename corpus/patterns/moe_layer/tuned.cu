// Five overlapped launches. The tokens' choices are counted into order, not sorted, and SwiGLU is applied as
// the first product's tiles leave, so the gates never reach memory.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(D % 8 == 0 and F % 8 == 0 and E <= 2048)
//@ CHOICES = T * TOP
//@ constants(TOP, E, D, F, CHOICES, MAX_SHARED)
//
// Route: a block for each expert gives its choices their rows. Then copy each token to its rows.
//@ ROUTE_BLOCK = min(1024, max(32, next_pow2(CHOICES)))
//@ ROW_BLOCK = min(256, 32 * cdiv(D, 256))
//@ constants(ROUTE_BLOCK, ROW_BLOCK)
//@ places = scratch(i32, [CHOICES])
//@ offsets = scratch(i32, [E + 1])
//@ counters = scratch(i32, [2])
//@ rows = scratch(bf16, [CHOICES, D])
//@ launch(route, grid=E, block=ROUTE_BLOCK, args=[experts, places, offsets, counters])
//@ launch(gather, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, overlap=True, args=[x, places, rows])
//
// The experts' two products. With few rows to an expert, narrower tiles share out the weights more evenly.
//@ TILE_N = tune(128 if CHOICES <= 32 * E else 256, 128, 256)
//@ constants(TILE_N)
//@ hidden = scratch(bf16, [CHOICES, F])
//@ results = scratch(bf16, [CHOICES, D])
//@ launch(gate_up, grid=SMS, block=384, shared=MAX_SHARED, overlap=True,
//@        args=[tma(rows, box=[32, 64], swizzle=128),
//@              tma(view(w_gate_up, [2 * E, F, D]), box=[1, TILE_N // 2, 64], swizzle=128),
//@              offsets, counters, tma(hidden, box=[16, 64], swizzle=128), hidden])
//@ launch(down, grid=SMS, block=384, shared=MAX_SHARED, overlap=True,
//@        args=[tma(hidden, box=[32, 64], swizzle=128), tma(w_down, box=[1, TILE_N, 64], swizzle=128),
//@              offsets, counters, tma(results, box=[16, 64], swizzle=128), results])
//
// Add up each token's results.
//@ launch(combine, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, overlap=True,
//@        args=[results, places, weights, y])
#include <isokern/chain.cuh>
#include <isokern/grouped_gemm.cuh>
#include <isokern/reduce.cuh>

using namespace isokern;
using Map = const TensorMap;

template <typename Visit>
__device__ inline void each_choice(const int* experts, Visit visit) {
  constexpr int WIDTH = pack_width<int>(CHOICES);
#pragma unroll 4
  for (int first = WIDTH * threadIdx.x; first < CHOICES; first += WIDTH * ROUTE_BLOCK) {
    const auto chosen = load_reused<WIDTH>(experts + first);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) visit(first + i, chosen.items[i]);
  }
}

/// An expert's rows start after those of all lesser ones. Their order among themselves changes no result.
extern "C" __global__ void __launch_bounds__(ROUTE_BLOCK)
    route(const int* experts, int* places, int* offsets, unsigned* counters) {
  __shared__ int taken;
  const int expert = blockIdx.x;
  let_next_start();
  if (threadIdx.x == 0) taken = 0;
  if (expert == 0 && threadIdx.x < 2) counters[threadIdx.x] = 0;

  int lesser = 0;
  each_choice(experts, [&](int, int chosen) { lesser += chosen < expert; });
  const int start = group_reduce<ROUTE_BLOCK>(lesser, Sum{});
  __syncthreads();
  each_choice(experts, [&](int choice, int chosen) {
    if (chosen == expert) places[choice] = start + atomicAdd(&taken, 1);
  });
  if (threadIdx.x == 0) offsets[expert] = start;
  if (threadIdx.x == 0 && expert == 0) offsets[E] = CHOICES;
}

/// A thread has eight columns of one token.
__device__ inline int own_column() { return 8 * (blockIdx.y * ROW_BLOCK + threadIdx.x); }
__device__ inline long long own_element() { return blockIdx.x * (long long)D + own_column(); }

__device__ inline long long element_in_row(const int* places, int i) {
  return __ldcg(places + blockIdx.x * TOP + i) * (long long)D + own_column();
}

extern "C" __global__ void __launch_bounds__(ROW_BLOCK) gather(const bf16* x, const int* places, bf16* rows) {
  if (own_column() >= D) return;
  const auto own = load_once<8>(x + own_element());
  wait_for_previous();
  let_next_start();
  long long elements[TOP];
#pragma unroll
  for (int i = 0; i < TOP; ++i) elements[i] = element_in_row(places, i);
#pragma unroll
  for (int i = 0; i < TOP; ++i) write_pack(rows + elements[i], own);
}

extern "C" __global__ void __launch_bounds__(384, 1)
    gate_up(__grid_constant__ Map rows, __grid_constant__ Map w, const int* offsets, unsigned* counters,
            __grid_constant__ Map map_hidden, bf16* hidden) {
  GroupedGemm<E, F, D, TILE_N, MAX_SHARED, true>::run(rows, w, offsets, counters, map_hidden, hidden);
}

extern "C" __global__ void __launch_bounds__(384, 1)
    down(__grid_constant__ Map hidden, __grid_constant__ Map w, const int* offsets, unsigned* counters,
         __grid_constant__ Map map_results, bf16* results) {
  GroupedGemm<E, D, F, TILE_N, MAX_SHARED>::run(hidden, w, offsets, counters + 1, map_results, results);
}

extern "C" __global__ void __launch_bounds__(ROW_BLOCK)
    combine(const bf16* results, const int* places, const float* weights, bf16* y) {
  wait_for_previous();
  if (own_column() >= D) return;
  long long elements[TOP];
#pragma unroll
  for (int i = 0; i < TOP; ++i) elements[i] = element_in_row(places, i);
  Pack<bf16, 8> own[TOP];
#pragma unroll
  for (int i = 0; i < TOP; ++i) own[i] = load_written<8>(results + elements[i]);
  store_pack<8>(y + own_element(), [&](int column) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < TOP; ++i) sum += own[i][column] * __ldg(weights + blockIdx.x * TOP + i);
    return sum;
  });
}
