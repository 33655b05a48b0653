// What comes before and after the experts' products: each of the tokens' choices gets a row, the tokens are
// copied there, and the rows' results are added up again.
#pragma once
#include <isokern/chain.cuh>
#include <isokern/mma.cuh>
#include <isokern/reduce.cuh>

using namespace isokern;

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
__device__ inline void route_choices(const int* experts, int* places, int* offsets) {
  __shared__ int taken;
  const int expert = blockIdx.x;
  if (threadIdx.x == 0) taken = 0;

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
