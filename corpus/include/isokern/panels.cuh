// A bf16 matrix in shared memory, cut into panels of kDepth columns, as TMA writes it and wgmma reads it.
#pragma once
#include "tma.cuh"
#include "wgmma.cuh"

namespace isokern {

template <int ROWS, int COLUMNS>
class alignas(1024) Panels {
 public:
  /// Loads the rows from `row` on, through a map whose boxes are ROWS x kDepth.
  __device__ void load(MatrixOf matrix, int row, Mbarrier& landed) {
#pragma unroll
    for (int column = 0; column < COLUMNS; column += kDepth)
      matrix.load(panels_[column / kDepth], row, column, landed);
  }

  /// As a factor whose sum runs along the rows from `row` on: its k-th 16 columns.
  __device__ SharedFactor<> along(int k, int row = 0) const {
    return SharedFactor<>::at(panels_[0][row])
        .moved_by(k / 4 * sizeof panels_[0] + k % 4 * 16 * sizeof(bf16));
  }

  /// As a factor whose sum runs down the columns from a panel on: its k-th 16 rows.
  __device__ SharedFactor<true> down(int k, int panel = 0) const {
    return SharedFactor<true>::at(panels_[panel], sizeof panels_[0]).moved_by(k * 16 * sizeof panels_[0][0]);
  }

  /// A warp reads the 16 rows from `row` on, in the pieces that round_sums() makes.
  __device__ ISOKERN_INLINE void read(unsigned (&pieces)[COLUMNS / 16][4], int row) const {
#pragma unroll
    for (int k = 0; k < COLUMNS / 16; ++k)
      load_matrices(pieces[k], reinterpret_cast<const char*>(this) + place(k, row));
  }

  __device__ ISOKERN_INLINE void write(const unsigned (&pieces)[COLUMNS / 16][4], int row) {
#pragma unroll
    for (int k = 0; k < COLUMNS / 16; ++k)
      store_matrices(reinterpret_cast<char*>(this) + place(k, row), pieces[k]);
  }

 private:
  __device__ static int place(int k, int row) {
    constexpr int kRowBytes = kDepth * sizeof(bf16);
    const int lane = threadIdx.x % 32;
    return k / 4 * ROWS * kRowBytes +
           swizzled<kRowBytes>((row + lane % 16) * kRowBytes + k % 4 * 32 + lane / 16 * 16);
  }

  bf16 panels_[COLUMNS / kDepth][ROWS][kDepth];
};

}  // namespace isokern
