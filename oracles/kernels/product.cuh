// Sums of products: matrix products and convolutions.
#pragma once
#include "sums.cuh"

namespace isokern::oracle {

/// An operand's element, with both its branches in one interval.
struct Factor {
  Real value, spread;
};

__device__ inline Factor load_factor(const Operand& operand, i64 at) {
  const Estimate x = load(operand, at);
  return {Real(x.value), Real(x.spread())};
}

/// For a sum of products that has unusual terms: each term by the rules for a multiplication.
__device__ __noinline__ Estimate unusual_product(const ProductArgs& args, i64 left, i64 right, double sum) {
  bool doubtful = false;
  for (i64 k = 0; k < args.terms.count; ++k) {
    const Offsets step = locate<2>(args.terms, k);
    const Estimate a = load(args.left, left + step.of[0]), b = load(args.right, right + step.of[1]);
    const bool by_zero = may_be_zero(a) || may_be_zero(b);
    if ((a.is_nan() || b.is_nan()) && !by_zero) return {sum, 0, 0};
    doubtful |= a.is_unknown() || b.is_unknown() || (by_zero && !is_finite(a.value * b.value));
  }
  return doubtful ? unknown(sum) : infinite_or_huge_sum(args.out.type, sum);
}

/// What a port may lose by the shortcuts that a precision admits. A relative error in each term adds up like
/// a random walk, which `root` measures, or else follows the sum.
__device__ inline double lost_precision(const ProductArgs& args, double terms, double sum, double root) {
  const Precision precision = args.precision;
  const double size = fabs(sum) + 3 * root;
  switch (precision) {
    case Precision::full: return 0;
    case Precision::tf32: return 0x1p-9 * size;
    case Precision::f16_weights: return 0x1p-11 * size;
    case Precision::bf16_weights: return 0x1p-8 * size;
    default: break;
  }
  // Each addition cuts the term off 13 bits below the run's sum so far. That errs one way as far as the terms
  // have one sign.
  const double run = precision == Precision::fp8 ? 128 : fmax(terms, 128.0);
  const double one_sign = root > 0 ? fmin(fabs(sum) / (root * sqrt(fmax(terms, 1.0))), 1.0) : 0;
  // Edge inputs put a few terms far above the rest, and then each of those others is cut by more.
  const double unevenness = args.out.notes->inputs >= Inputs::edges ? 2 : 1;
  return unevenness * run * (0x1p-18 * size + 0x1p-14 * one_sign * fabs(sum));
}

struct ProductSum {
  Real sum = 0, squares = 0, inherited = 0;

  template <bool EXACT = false>
  __device__ void add(const Factor& a, const Factor& b) {
    const Real term = a.value * b.value;
    sum += term;
    squares += term * term;
    if (!EXACT && a.spread > 0) inherited += a.spread * (fabs(b.value) + b.spread);
    if (!EXACT && b.spread > 0) inherited += b.spread * fabs(a.value);
  }

  /// `left` and `right` are where its factors start. Only `terms` of its additions can round.
  __device__ Estimate finish(const ProductArgs& args, i64 left, i64 right, double terms) const {
    if (kPlain) return {sum, 0, 0};
    if (!has_usual_terms(squares, inherited)) return unusual_product(args, left, right, sum);
    const DType type = args.out.type;
    const double magnitude = sum_magnitude(sum, squares);
    // Tensor cores truncate as they accumulate, which biases the sum in proportion to its length. The bias
    // follows the partial sums, which are large even where the whole cancels to nothing.
    const bool on_tensor_cores = args.precision != Precision::full || is_narrow_float(args.left.type);
    const double truncation = terms * roundoff(type) * (on_tensor_cores ? magnitude : fabs(sum)) / 32;
    const double own = summation_error(args.out, double(args.terms.count), magnitude, truncation);
    return {sum, inherited + own + lost_precision(args, terms, sum, sqrt(squares)), 0};
  }
};

/// How many of a sum's additions can round. A tensor core adds up to 32 terms at a time, and loses nothing if
/// all of them are zero.
__device__ inline double rounding_terms(const ProductArgs& args, i64 nonzero) {
  return fmin(double(args.terms.count), 32 * double(nonzero));
}

/// One thread for each element of the result.
extern "C" __global__ void isokern_product(const __grid_constant__ ProductArgs args) {
  for (i64 i = thread_index(); i < args.walk.count; i += thread_count()) {
    const Offsets at = locate<2>(args.walk, i);
    ProductSum total;
    i64 nonzero = 0;
    for (i64 k = 0; k < args.terms.count; ++k) {
      const Offsets step = locate<2>(args.terms, k);
      const Factor a = load_factor(args.left, at.of[0] + step.of[0]);
      const Factor b = load_factor(args.right, at.of[1] + step.of[1]);
      total.add(a, b);
      nonzero += a.value != 0 && b.value != 0;
    }
    store(args.out, i, total.finish(args, at.of[0], at.of[1], rounding_terms(args, nonzero)));
  }
}

constexpr int kSide = 16;  ///< of the square that a block's threads form, and the depth of a slab
constexpr int kOwn = kProductTile / kSide;
static_assert(kSide * kSide == kBlockThreads);

using Slab = Factor[kSide][kProductTile + 1];

/// Operand `k`'s rows (0) or columns (1) from `first`, at depths from `depth`. What lies outside is zero.
__device__ inline void load_slab(Slab& slab, const TiledProductArgs& args, int k, i64 base, i64 first,
                                 i64 depth) {
  const Walk& terms = args.product.terms;
  const i64 depth_stride = terms.strides[k][0];
  for (int i = threadIdx.x; i < kSide * kProductTile; i += kBlockThreads) {
    const int down = depth_stride == 1 ? i % kSide : i / kProductTile;
    const int along = depth_stride == 1 ? i / kSide : i % kProductTile;
    const i64 at = base + (first + along) * args.strides[k] + (depth + down) * depth_stride;
    const bool inside = first + along < args.sizes[k] && depth + down < terms.count;
    slab[down][along] = inside ? load_factor(k == 0 ? args.product.left : args.product.right, at) : Factor{};
  }
}

template <bool EXACT>
__device__ inline void add_slabs(ProductSum (&totals)[kOwn][kOwn], const Slab& left, const Slab& right) {
#pragma unroll 1
  for (int down = 0; down < kSide; ++down) {
#pragma unroll
    for (int own = 0; own < kOwn * kOwn; ++own) {
      const int r = own / kOwn, c = own % kOwn;
      totals[r][c].add<EXACT>(left[down][r * kSide + threadIdx.x / kSide],
                              right[down][c * kSide + threadIdx.x % kSide]);
    }
  }
}

/// Where a tile of the result lies, and where its factors start.
struct ProductTile {
  i64 matrix, top, first, left, right;
};

constexpr int kNoGroup = -1;

/// Stores those of the tile's rows that are in this group.
__device__ inline void multiply_tile(const TiledProductArgs& args, const ProductTile& tile, const int* groups,
                                     int group) {
  __shared__ Slab left, right;
  const ProductArgs& product = args.product;
  const bool exact = product.left.holds != Holds::cells && product.right.holds != Holds::cells;
  const i64 right_start = tile.right + group * args.group_stride;
  ProductSum totals[kOwn][kOwn];
  for (i64 depth = 0; depth < product.terms.count && group != kNoGroup; depth += kSide) {
    load_slab(left, args, 0, tile.left, tile.top, depth);
    load_slab(right, args, 1, right_start, tile.first, depth);
    __syncthreads();
    exact ? add_slabs<true>(totals, left, right) : add_slabs<false>(totals, left, right);
    __syncthreads();
  }
#pragma unroll
  for (int own = 0; own < kOwn * kOwn; ++own) {
    const int r = own / kOwn, c = own % kOwn;
    const i64 row = tile.top + r * kSide + threadIdx.x / kSide,
              column = tile.first + c * kSide + threadIdx.x % kSide;
    if (row >= args.sizes[0] || column >= args.sizes[1] || groups[row - tile.top] != group) continue;
    const Estimate sum =
        totals[r][c].finish(product, tile.left + row * args.strides[0],
                            right_start + column * args.strides[1], double(product.terms.count));
    store(product.out, (tile.matrix * args.sizes[0] + row) * args.sizes[1] + column,
          group == kNoGroup ? unknown(0) : sum);
  }
}

/// A row whose group is in doubt is like one that has none: it may hold anything.
__device__ inline int group_of(const TiledProductArgs& args, i64 row) {
  const Estimate number = load(args.group_numbers, row * args.stride_of_numbers);
  return number.spread() == 0 && number.value < double(args.groups) ? int(number.value) : kNoGroup;
}

/// The same sums, in the same order, for large matrices: a block takes a tile of the result, and reads each
/// factor once for each run of rows in one group.
extern "C" __global__ void isokern_tiled_product(const __grid_constant__ TiledProductArgs args) {
  __shared__ int groups[kProductTile];
  const i64 down = (args.sizes[0] - 1) / kProductTile + 1, across = (args.sizes[1] - 1) / kProductTile + 1;
  for (i64 number = blockIdx.x; number < args.product.walk.count * down * across; number += gridDim.x) {
    const i64 matrix = number / (down * across);
    const Offsets at = locate<2>(args.product.walk, matrix);
    const ProductTile tile{matrix, number / across % down * kProductTile, number % across * kProductTile,
                           at.of[0], at.of[1]};
    const i64 rows = args.sizes[0] - tile.top < kProductTile ? args.sizes[0] - tile.top : kProductTile;
    __syncthreads();
    if (threadIdx.x < rows)
      groups[threadIdx.x] = args.is_grouped ? group_of(args, tile.top + threadIdx.x) : 0;
    __syncthreads();
#pragma unroll 1
    for (int row = 0; row < rows; ++row) {
      if (row == 0 || groups[row] != groups[row - 1]) multiply_tile(args, tile, groups, groups[row]);
    }
  }
}

}  // namespace isokern::oracle
