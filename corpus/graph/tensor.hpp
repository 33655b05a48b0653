#pragma once

#include <optional>

#include "corpus/language/value.hpp"

// A tensor of a graph, and PyTorch's rules for dtypes, shapes and strides.
namespace isokern {

struct Tensor {
  static constexpr int kNumber = -1;    ///< a Python number, whose value is `number`
  static constexpr int kPosition = -2;  ///< each element is `number` plus its own offset

  int storage = kNumber;
  Layout layout;
  double number = 0;
  bool is_repeated = false;  ///< it is a slice of a view that has some element more than once

  DType dtype() const { return layout.dtype; }
  const Shape& shape() const { return layout.shape; }
  int rank() const { return layout.rank(); }
  int64_t size(int dim) const { return layout.shape[dim]; }
};

using Tensors = std::vector<Tensor>;

Tensor number_tensor(const Value& number);

/// 0, 1, 2, ... in row-major order, as i64.
Tensor positions(const Shape& shape);

/// As torch.result_type: numbers and tensors without dimensions count only if their category is higher.
DType result_type(const Tensors& operands);

Shape broadcast_shape(const Tensors& operands);
Tensor broadcast_to(Tensor tensor, const Shape& shape);

/// The sizes of `source` in the dimensions that a reduction to `result` runs over, and 1 in the others.
Shape reduced_shape(const Tensor& source, const Tensor& result);

/// Dense, with its dimensions in the order of the operands' strides, as PyTorch lays out a pointwise result.
Layout layout_like(DType dtype, const Shape& shape, const Tensors& operands);

/// Its dimensions from `first` to before `end`.
Tensor dimensions(Tensor tensor, int first, int end);
Tensor insert_dimension(Tensor tensor, int dim);
Tensor remove_dimension(Tensor tensor, int dim);
Tensor narrow(Tensor tensor, int dim, int64_t start, int64_t count, int64_t step = 1);
Tensor permute(const Tensor& tensor, const Shape& order);

/// The same elements under another shape, if the strides allow that without a copy.
std::optional<Tensor> reshaped_view(const Tensor& tensor, const Shape& shape);

}  // namespace isokern
