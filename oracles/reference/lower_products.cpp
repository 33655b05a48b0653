// The nodes that sum products.
#include "oracles/reference/lowering.hpp"

namespace isokern {
namespace {

oracle::Walk walk_both(const Tensor& left, const Tensor& right) {
  const Shape shape = broadcast_shape({left, right});
  return make_walk(shape,
                   {broadcast_to(left, shape).layout.strides, broadcast_to(right, shape).layout.strides});
}

template <typename T>
void bind_factors(Lowering& to, Packed<T>& args, oracle::ProductArgs& product, const Node& node,
                  Precision precision) {
  product.precision = precision;
  to.bind(args, product.left, node.operands[0]);
  to.bind(args, product.right, node.operands[1]);
  to.bind(args, product.out, node.results[0]);
}

/// A thread for each result.
void launch_plainly(Lowering& to, const Node& node, const oracle::Walk& results, const oracle::Walk& terms,
                    Precision precision) {
  Packed<oracle::ProductArgs> args;
  *args = {results, terms};
  bind_factors(to, args, *args, node, precision);
  to.launch("isokern_product", args, results.count);
}

void launch_tiles(Lowering& to, const char* kernel, const Argument& argument, int64_t matrices, int64_t rows,
                  int64_t columns) {
  const int64_t tiles = matrices * cdiv(rows, oracle::kProductTile) * cdiv(columns, oracle::kProductTile);
  if (tiles > 0)
    to.plan.launches.push_back(block_launch(kernel, argument, tiles * oracle::kBlockThreads, to.target));
}

void launch_in_tiles(Lowering& to, const Node& node, Packed<oracle::TiledProductArgs>& args,
                     Precision precision) {
  bind_factors(to, args, args->product, node, precision);
  launch_tiles(to, "isokern_tiled_product", args.argument(), args->product.walk.count, args->sizes[0],
               args->sizes[1]);
}

/// Sorts the result's dimensions by which factors vary along them. Both have the result's shape.
oracle::TiledContractionArgs as_matrices(const Layout& left, const Layout& right, const oracle::Walk& terms) {
  const Shape result = row_major(left.dtype, left.shape).strides;
  Shape matrices = left.shape;
  Shape rows(matrices.size(), 1);
  Shape columns = rows;
  for (size_t d = 0; d < matrices.size(); ++d) {
    if (right.strides[d] == 0) {
      std::swap(matrices[d], rows[d]);
    } else if (left.strides[d] == 0) {
      std::swap(matrices[d], columns[d]);
    }
  }
  return {{make_walk(matrices, {left.strides, right.strides, result}), terms},
          {make_walk(rows, {left.strides, result}), make_walk(columns, {right.strides, result})}};
}

}  // namespace

void lower(Lowering& to, const Node& node, const step::Contraction& contraction) {
  const auto kept = [&](const Tensor& factor) {
    return dimensions(factor, 0, factor.rank() - contraction.dims);
  };
  const auto summed = [&](const Tensor& factor) {
    return dimensions(factor, kept(factor).rank(), factor.rank());
  };
  const Tensor& left = node.operands[0];
  const Tensor& right = node.operands[1];
  const Shape shape = broadcast_shape({kept(left), kept(right)});
  const oracle::Walk terms = walk_both(summed(left), summed(right));
  Packed<oracle::TiledContractionArgs> args;
  *args = as_matrices(broadcast_to(kept(left), shape).layout, broadcast_to(kept(right), shape).layout, terms);
  const int64_t rows = args->sides[0].count;
  const int64_t columns = args->sides[1].count;
  // Locating a term costs a lone thread so much that even a quarter of a tile pays.
  if (rows < oracle::kProductTile || columns < oracle::kProductTile / 4 || terms.count == 0)
    return launch_plainly(to, node, walk_both(kept(left), kept(right)), terms, contraction.precision);
  bind_factors(to, args, args->product, node, contraction.precision);
  launch_tiles(to, "isokern_tiled_contraction", args.argument(), args->product.walk.count, rows, columns);
}

void lower(Lowering& to, const Node& node, const step::Product& product) {
  constexpr int64_t kWorthATile = oracle::kProductTile / 2;
  Tensor left = node.operands[0];
  Tensor right = node.operands[1];
  const int rows = left.rank() - 2;
  const int depth = right.rank() - 2;
  const oracle::Walk terms =
      walk_both(dimensions(left, rows + 1, rows + 2), dimensions(right, depth, depth + 1));
  if (std::min(left.size(rows), right.size(depth + 1)) < kWorthATile) {
    left.layout.shape[rows + 1] = right.layout.shape[depth] = 1;
    return launch_plainly(to, node, walk_both(left, right), terms, product.precision);
  }
  Packed<oracle::TiledProductArgs> args;
  *args = {{walk_both(dimensions(left, 0, rows), dimensions(right, 0, depth)), terms},
           {left.size(rows), right.size(depth + 1)},
           {left.layout.strides[rows], right.layout.strides[depth + 1]}};
  launch_in_tiles(to, node, args, product.precision);
}

void lower(Lowering& to, const Node& node, const step::GroupedProduct& product) {
  const Tensor& left = node.operands[0];
  const Tensor& right = node.operands[1];
  const Tensor& numbers = node.operands[2];
  Packed<oracle::TiledProductArgs> args;
  *args = {.product = {make_walk({}, {}), walk_both(dimensions(left, 1, 2), dimensions(right, 1, 2))},
           .sizes = {left.size(0), right.size(2)},
           .strides = {left.layout.strides[0], right.layout.strides[2]},
           .is_grouped = true,
           .groups = right.size(0),
           .group_stride = right.layout.strides[0],
           .stride_of_numbers = numbers.layout.strides[0]};
  to.bind(args, args->group_numbers, numbers);
  launch_in_tiles(to, node, args, product.precision);
}

}  // namespace isokern
