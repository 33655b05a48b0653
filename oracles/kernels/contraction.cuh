// Large convolutions: the sums of isokern_product, in its order and with its allowances, a tile at a time.
#pragma once
#include "product.cuh"

namespace isokern::oracle {

/// Where a tile's rows or columns start in their factor, and what each adds to a place in the result.
struct TileSide {
  i64 in_factor[kProductTile], in_result[kProductTile];
  int count;

  __device__ void locate_from(const Walk& walk, i64 first, i64 base) {
    if (threadIdx.x == 0) count = walk.count - first < kProductTile ? int(walk.count - first) : kProductTile;
    if (threadIdx.x >= kProductTile || first + threadIdx.x >= walk.count) return;
    const Offsets at = locate<2>(walk, first + threadIdx.x);
    in_factor[threadIdx.x] = base + at.of[0];
    in_result[threadIdx.x] = at.of[1];
  }
};

/// Sixteen threads take each depth, so that each locates only one term. What lies outside is zero.
__device__ inline void gather_slabs(Slab (&slabs)[2], const TileSide (&sides)[2], const ProductArgs& product,
                                    i64 depth) {
  const int down = threadIdx.x / kSide;
  const bool is_term = depth + down < product.terms.count;
  const Offsets step = locate<2>(product.terms, is_term ? depth + down : 0);
#pragma unroll 1
  for (int k = 0; k < 2; ++k) {
    const Operand& factor = k == 0 ? product.left : product.right;
    const i64 of_term = k == 0 ? step.of[0] : step.of[1];
    for (int along = threadIdx.x % kSide; along < kProductTile; along += kSide) {
      const bool inside = is_term && along < sides[k].count;
      slabs[k][down][along] = inside ? load_factor(factor, sides[k].in_factor[along] + of_term) : Factor{};
    }
  }
}

/// A thread's share of a tile. Neighbouring threads have neighbouring rows, as those are the positions.
struct TileSums {
  ProductSum totals[kOwn * kOwn];
  unsigned nonzero[kOwn * kOwn] = {};

  __device__ static int row(int own) { return own % kOwn * kSide + threadIdx.x % kSide; }
  __device__ static int column(int own) { return own / kOwn * kSide + threadIdx.x / kSide; }

  template <bool EXACT>
  __device__ void add(const Slab (&slabs)[2]) {
#pragma unroll 1
    for (int down = 0; down < kSide; ++down) {
#pragma unroll
      for (int own = 0; own < kOwn * kOwn; ++own) {
        const Factor a = slabs[0][down][row(own)];
        const Factor b = slabs[1][down][column(own)];
        totals[own].add<EXACT>(a, b);
        nonzero[own] += a.value != 0 && b.value != 0;
      }
    }
  }
};

extern "C" __global__ void isokern_tiled_contraction(const __grid_constant__ TiledContractionArgs args) {
  __shared__ Slab slabs[2];
  __shared__ TileSide sides[2];
  const ProductArgs& product = args.product;
  const bool exact = product.left.holds != Holds::cells && product.right.holds != Holds::cells;
  const i64 down = (args.sides[0].count - 1) / kProductTile + 1;
  const i64 across = (args.sides[1].count - 1) / kProductTile + 1;
  for (i64 number = blockIdx.x; number < product.walk.count * down * across; number += gridDim.x) {
    const Offsets matrix = locate<3>(product.walk, number / (down * across));
    __syncthreads();
    sides[0].locate_from(args.sides[0], number / across % down * kProductTile, matrix.of[0]);
    sides[1].locate_from(args.sides[1], number % across * kProductTile, matrix.of[1]);
    TileSums sums;
    for (i64 depth = 0; depth < product.terms.count; depth += kSide) {
      __syncthreads();
      gather_slabs(slabs, sides, product, depth);
      __syncthreads();
      exact ? sums.add<true>(slabs) : sums.add<false>(slabs);
    }
#pragma unroll
    for (int own = 0; own < kOwn * kOwn; ++own) {
      const int row = TileSums::row(own);
      const int column = TileSums::column(own);
      if (row >= sides[0].count || column >= sides[1].count) continue;
      const Estimate sum =
          sums.totals[own].finish(product, sides[0].in_factor[row], sides[1].in_factor[column],
                                  rounding_terms(product, sums.nonzero[own]));
      store(product.out, matrix.of[2] + sides[0].in_result[row] + sides[1].in_result[column], sum);
    }
  }
}

}  // namespace isokern::oracle
