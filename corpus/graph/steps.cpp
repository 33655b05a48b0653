#include "corpus/graph/steps.hpp"

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

/// Appends the indices to a node's operands.
Indexing add_indices(const Indexed& indexed, Tensors& operands) {
  if (indexed.dimensions.size() > kMaxIndices) fail("at most {} dimensions can be indexed", kMaxIndices);
  Indexing indexing{.wraps = indexed.wraps};
  for (const auto& [index, size, stride] : indexed.dimensions) {
    if (info(index.dtype()).category != Category::integer) {
      fail("an index must be an integer tensor, not {}", name_of(index.dtype()));
    }
    indexing.sizes.push_back(size);
    indexing.strides.push_back(stride);
    operands.push_back(index);
  }
  return indexing;
}

void refuse_arithmetic_in(DType dtype) {
  if (is_quantized(dtype)) fail("nothing is computed in {}; cast it first", name_of(dtype));
}

Tensor add_node(Trace& trace, Step step, Tensors operands, const Layout& layout) {
  if (!std::holds_alternative<step::Gather>(step)) refuse_arithmetic_in(layout.dtype);
  const Tensor result = trace.allocate(layout);
  trace.add(std::move(step), std::move(operands), {result});
  return result;
}

DType dtype_of_product(const Tensor& left, const Tensor& right) {
  if (left.dtype() != right.dtype()) {
    fail("the factors are {} and {}; cast one of them", name_of(left.dtype()), name_of(right.dtype()));
  }
  return left.dtype();
}

Precision precision_of(const Trace& trace, DType dtype) {
  return trace.tf32 && dtype == DType::f32 ? Precision::tf32 : Precision::full;
}

Shape shape_of_product(const Tensor& left, const Tensor& right) {
  if (left.rank() < 2 || right.rank() < 2) fail("both factors need at least two dimensions");
  const int rows = left.rank() - 2;
  const int depth = right.rank() - 2;
  if (left.size(rows + 1) != right.size(depth)) {
    fail("shapes {} and {} cannot be multiplied", shape_text(left.shape()), shape_text(right.shape()));
  }
  Shape shape = broadcast_shape({dimensions(left, 0, rows), dimensions(right, 0, depth)});
  shape.insert(shape.end(), {left.size(rows), right.size(depth + 1)});
  return shape;
}

}  // namespace

void map_into(Trace& trace, const Tensor& result, Op op, Tensors operands, DType common) {
  const bool converts = op == Op::identity || op == Op::quantize || op == Op::to_bits;
  for (Tensor& operand : operands) {
    if (!converts) refuse_arithmetic_in(operand.dtype());
    operand = broadcast_to(std::move(operand), result.shape());
  }
  trace.add(step::Map{op, common}, std::move(operands), {result});
}

Tensor map(Trace& trace, Op op, const Tensors& operands, DType common, DType result) {
  const Tensor mapped = trace.allocate(layout_like(result, broadcast_shape(operands), operands));
  map_into(trace, mapped, op, operands, common);
  return mapped;
}

void copy_into(Trace& trace, const Tensor& result, const Tensor& source) {
  const DType dtype = result.dtype();
  if (is_quantized(dtype) && source.dtype() != dtype) {
    map_into(trace, result, Op::quantize, {source}, DType::f32);
  } else if (is_quantized(source.dtype()) && !is_floating(dtype)) {
    copy_into(trace, result, cast(trace, source, DType::f32));
  } else if (dtype == DType::boolean && source.dtype() != dtype) {
    map_into(trace, result, Op::ne, {source, number_tensor({false})}, source.dtype());
  } else {
    const bool truncates = is_floating(source.dtype()) && !is_floating(dtype);
    map_into(trace, result, truncates ? Op::trunc : Op::identity, {source}, dtype);
  }
}

Tensor copy(Trace& trace, const Tensor& source, const Layout& layout) {
  const Tensor result = trace.allocate(layout);
  copy_into(trace, result, source);
  return result;
}

Tensor cast(Trace& trace, const Tensor& source, DType dtype) {
  if (source.dtype() == dtype && source.storage >= 0) return source;
  return copy(trace, source, layout_like(dtype, source.shape(), {source}));
}

Tensor contiguous(Trace& trace, const Tensor& source) {
  if (is_row_major(source.layout) && source.storage >= 0) return source;
  return copy(trace, source, row_major(source.dtype(), source.shape()));
}

Tensor reduce(Trace& trace, Reduction reduction, const Tensor& source, const std::vector<bool>& reduced,
              DType result, const Picking& picking) {
  const step::Reduce step{reduction, picking};
  Shape kept = source.shape();
  for (int d = 0; d < source.rank(); ++d) {
    if (step.picks() && reduced[d] && kept[d] == 0) fail("an empty dimension has no maximum or minimum");
    if (reduced[d]) kept[d] = 1;
  }
  return add_node(trace, step, {source}, row_major(result, kept));
}

Tensor cumulative_sum(Trace& trace, const Tensor& source, int dim, DType result) {
  return add_node(trace, step::Scan{dim}, {source}, row_major(result, source.shape()));
}

Tensors greatest(Trace& trace, const Tensor& source, int dim, int64_t count, double sign) {
  if (count < 0 || count > source.size(dim))
    fail("k is {}, but must be from 0 to {}", count, source.size(dim));
  refuse_arithmetic_in(source.dtype());
  Shape shape = source.shape();
  shape[dim] = count;
  const Tensors results{trace.allocate(row_major(source.dtype(), shape)),
                        trace.allocate(row_major(DType::i64, shape))};
  trace.add(step::Top{dim, sign}, {source}, results);
  return results;
}

Tensors sort(Trace& trace, const Tensor& source, int dim, double sign) {
  refuse_arithmetic_in(source.dtype());
  const Tensors results{trace.allocate(layout_like(source.dtype(), source.shape(), {source})),
                        trace.allocate(layout_like(DType::i64, source.shape(), {source}))};
  trace.add(step::Sort{dim, sign}, {source}, results);
  return results;
}

Tensor gather(Trace& trace, const Indexed& source, const Layout& layout) {
  Tensors operands{source.base};
  const Indexing indexing = add_indices(source, operands);
  return add_node(trace, step::Gather{indexing}, std::move(operands), layout);
}

void scatter(Trace& trace, const Indexed& target, const Tensor& values, bool accumulate) {
  if (accumulate) refuse_arithmetic_in(target.base.dtype());
  Tensors operands{broadcast_to(values, target.base.shape())};
  const Indexing indexing = add_indices(target, operands);
  trace.add(step::Scatter{indexing, accumulate}, std::move(operands), {target.base});
}

Tensor search(Trace& trace, const Tensor& sorted, const Tensor& values, bool right, DType result) {
  if (sorted.rank() != 1) fail("the sorted tensor must have one dimension, not {}", sorted.rank());
  return add_node(trace, step::Search{right}, {sorted, values}, row_major(result, values.shape()));
}

Tensor product(Trace& trace, const Tensor& left, const Tensor& right) {
  const Shape shape = shape_of_product(left, right);
  const DType dtype = dtype_of_product(left, right);
  return add_node(trace, step::Product{precision_of(trace, dtype)}, {left, right}, row_major(dtype, shape));
}

Tensor wide_product(Trace& trace, const Tensor& left, const Tensor& right, Precision precision) {
  return add_node(trace, step::Product{precision}, {left, right},
                  row_major(DType::f32, shape_of_product(left, right)));
}

Tensor grouped_product(Trace& trace, const Tensor& left, const Tensor& right, const Tensor& groups) {
  const Shape shape = shape_of_product(left, dimensions(right, 1, 3));
  const DType dtype = dtype_of_product(left, right);
  return add_node(trace, step::GroupedProduct{precision_of(trace, dtype)}, {left, right, groups},
                  row_major(dtype, shape));
}

Tensor contract(Trace& trace, const Tensor& left, const Tensor& right, int dims) {
  const auto kept = [&](const Tensor& factor) { return dimensions(factor, 0, factor.rank() - dims); };
  const auto terms = [&](const Tensor& factor) {
    return Shape(factor.shape().end() - dims, factor.shape().end());
  };
  if (terms(left) != terms(right))
    fail("the factors' sizes are {} and {}", shape_text(terms(left)), shape_text(terms(right)));
  const Shape shape = broadcast_shape({kept(left), kept(right)});
  const DType dtype = dtype_of_product(left, right);
  return add_node(trace, step::Contraction{dims, precision_of(trace, dtype)}, {left, right},
                  row_major(dtype, shape));
}

Tensor solve_tridiagonal(Trace& trace, Tensors operands) {
  const Layout layout = row_major(result_type(operands), broadcast_shape(operands));
  if (layout.shape.empty()) fail("needs at least one dimension");
  for (Tensor& operand : operands) operand = broadcast_to(std::move(operand), layout.shape);
  return add_node(trace, step::Tridiagonal{}, std::move(operands), layout);
}

}  // namespace isokern
