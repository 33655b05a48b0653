// What the rungs share. Their tiles may reach past the edge of a ROWS x COLUMNS matrix, where loads give
// zeros.
#pragma once

template <int ROWS, int COLUMNS>
__device__ inline float load_one(const float* matrix, int row, int column) {
  return row < ROWS && column < COLUMNS ? matrix[row * (long long)COLUMNS + column] : 0.0f;
}

template <int ROWS, int COLUMNS>
__device__ inline void store_one(float* matrix, int row, int column, float value) {
  if (row < ROWS && column < COLUMNS) matrix[row * (long long)COLUMNS + column] = value;
}

/// Neighbours in a row, from a column that is a multiple of four.
struct alignas(16) Four {
  float items[4];
};

__device__ inline Four& four_at(float& first) { return reinterpret_cast<Four&>(first); }

/// In one access if the rows are aligned, and otherwise in four.
template <int ROWS, int COLUMNS>
__device__ inline Four load_four(const float* matrix, int row, int column) {
  Four four = {};
  if constexpr (COLUMNS % 4 == 0) {
    if (row < ROWS && column < COLUMNS)
      four = *reinterpret_cast<const Four*>(matrix + row * (long long)COLUMNS + column);
  } else {
    for (int j = 0; j < 4; ++j) four.items[j] = load_one<ROWS, COLUMNS>(matrix, row, column + j);
  }
  return four;
}

template <int ROWS, int COLUMNS>
__device__ inline void store_four(float* matrix, int row, int column, Four four) {
  if constexpr (COLUMNS % 4 == 0) {
    if (row < ROWS && column < COLUMNS) four_at(matrix[row * (long long)COLUMNS + column]) = four;
  } else {
    for (int j = 0; j < 4; ++j) store_one<ROWS, COLUMNS>(matrix, row, column + j, four.items[j]);
  }
}

/// Adds each of eight elements of a column of a, times each of eight of a row of b.
__device__ inline void add_outer_product(Four (&sums)[8][2], const Four (&from_a)[2],
                                         const Four (&from_b)[2]) {
#pragma unroll
  for (int i = 0; i < 8; ++i) {
#pragma unroll
    for (int j = 0; j < 8; ++j)
      sums[i][j / 4].items[j % 4] += from_a[i / 4].items[i % 4] * from_b[j / 4].items[j % 4];
  }
}
