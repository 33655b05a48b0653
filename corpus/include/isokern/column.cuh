// Sums down the columns of a matrix, in three stages. A thread adds every so many rows of one pack of
// columns; the threads of a block meet in shared memory; and, if the rows were split among blocks, a second
// launch adds their partial sums. No stage uses an atomic, so nothing has to be zeroed and every run gives
// the same bits.
//
// Where packs do not divide a row, a few rows are folded into one that they do divide. The partial sums of
// P x (FOLD * N) are then just those of (P * FOLD) x N.
#pragma once
#include "overlap.cuh"
#include "pack.cuh"

namespace isokern {

/// `use(load(at))` for `at` from `first` to before `end` in steps of STRIDE, with DEPTH loads in flight.
template <int DEPTH, int STRIDE, typename Load, typename Use>
__device__ inline void walk(int first, int end, Load load, Use use) {
#pragma unroll 1
  for (int at = first; at < end; at += DEPTH * STRIDE) {
    decltype(load(0)) loaded[DEPTH] = {};
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      if (at + k * STRIDE < end) loaded[k] = load(at + k * STRIDE);
    }
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
      if (at + k * STRIDE < end) use(loaded[k]);
    }
  }
}

/// Where a block's sums meet; declare it `__shared__`. The block is GROUPS groups of LANES threads, and each
/// thread has sums for WIDTH neighbouring columns. A barrier goes between put() and the reads.
template <int GROUPS, int LANES, int WIDTH>
class ColumnTable {
 public:
  __device__ void put(const float (&own)[WIDTH]) {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) sums_[i][threadIdx.x] = own[i];
  }

  __device__ float of_group(int group, unsigned column) const {
    return sums_[column % WIDTH][group * LANES + column / WIDTH];
  }

  /// Over all the groups, or over COUNT of them from `first`.
  template <int COUNT = GROUPS>
  __device__ float total(int column, int first = 0) const {
    float sum = 0;
#pragma unroll
    for (int group = 0; group < COUNT; ++group) sum += of_group(first + group, column);
    return sum;
  }

  /// Of the first `count` columns, or of all if there are fewer.
  __device__ void store_totals(float* to, int count) const {
    for (int column = threadIdx.x; column < min(count, LANES * WIDTH); column += GROUPS * LANES)
      to[column] = total(column);
  }

 private:
  // The padding puts 32 neighbouring columns in different banks.
  float sums_[WIDTH][GROUPS * LANES + 32 / WIDTH];
};

/// The sum of every GROUPS-th row, from `group`, of a column of PARTS x N that the launch before wrote.
template <int PARTS, int N, int GROUPS>
__device__ inline float sum_parts(const float* column, int group) {
  const float* const own = column + (long long)group * N;
  float sum = group < PARTS % GROUPS ? __ldcg(own + (long long)(PARTS - PARTS % GROUPS) * N) : 0;
  if constexpr (PARTS >= GROUPS) {
    float parts[PARTS / GROUPS];
#pragma unroll
    for (int k = 0; k < PARTS / GROUPS; ++k) parts[k] = __ldcg(own + (long long)k * GROUPS * N);
#pragma unroll
    for (int k = PARTS / GROUPS - 1; k >= 0; --k) sum += parts[k];
  }
  return sum;
}

/// For the second launch: blocks of 256 threads, each for LANES columns of COUNT matrices of PARTS x N. It
/// waits for the first, and reads all the partial sums at once. The first LANES threads then call
/// `store(column, totals)`. The grid may span FOLD times N columns, and then each repeat gets the same
/// totals.
template <int COUNT, int PARTS, int N, int LANES, int FOLD = 1, typename Store>
__device__ inline void finish_columns(const float* partial, Store store) {
  constexpr int GROUPS = 256 / LANES;
  __shared__ ColumnTable<GROUPS, LANES, 1> tables[COUNT];
  const int column = blockIdx.x * LANES + threadIdx.x % LANES;
  partial += FOLD > 1 ? column % N : N % LANES == 0 ? column : min(column, N - 1);
  wait_for_previous();
  float sums[COUNT];
#pragma unroll
  for (int k = 0; k < COUNT; ++k)
    sums[k] = sum_parts<PARTS, N, GROUPS>(partial + (long long)k * PARTS * N, threadIdx.x / LANES);
#pragma unroll
  for (int k = 0; k < COUNT; ++k) tables[k].put({sums[k]});
  __syncthreads();
  if (threadIdx.x >= LANES || column >= FOLD * N) return;
#pragma unroll
  for (int k = 0; k < COUNT; ++k) sums[k] = tables[k].total(threadIdx.x);
  store(column, sums);
}

/// The same where the totals are the outputs. Each matrix has blocks of its own, along y of the grid.
template <int PARTS, int N, int LANES, typename... Outputs>
__device__ inline void finish_into(const float* partial, float* output, Outputs*... others) {
  int k = 0;
  ((output = ++k == blockIdx.y ? others : output), ...);
  finish_columns<1, PARTS, N, LANES>(partial + (long long)blockIdx.y * PARTS * N,
                                     [&](int column, const float* total) { output[column] = *total; });
}

}  // namespace isokern
