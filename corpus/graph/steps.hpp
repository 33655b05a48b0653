#pragma once

#include "corpus/graph/trace.hpp"

// What operators are made of. Each function checks its tensors, makes the result and adds a node.
namespace isokern {

/// Applies `op` to operands that PyTorch would first convert to `common`, and writes a view.
void map_into(Trace& trace, const Tensor& result, Op op, Tensors operands, DType common);

/// The same, broadcast, into a new tensor.
Tensor map(Trace& trace, Op op, const Tensors& operands, DType common, DType result);

/// Converts and broadcasts `source` into a view.
void copy_into(Trace& trace, const Tensor& result, const Tensor& source);
Tensor copy(Trace& trace, const Tensor& source, const Layout& layout);
Tensor cast(Trace& trace, const Tensor& source, DType dtype);
/// The same bits as another dtype. The last dimension grows or shrinks with the elements' size.
Tensor bit_cast(Trace& trace, const Tensor& source, DType dtype);
Tensor contiguous(Trace& trace, const Tensor& source);

/// Reduces the dimensions marked in `reduced`, which stay with size 1.
Tensor reduce(Trace& trace, Reduction reduction, const Tensor& source, const std::vector<bool>& reduced,
              DType result, const Picking& picking = {});

Tensor cumulative_sum(Trace& trace, const Tensor& source, int dim, DType result);
Tensors greatest(Trace& trace, const Tensor& source, int dim, int64_t count, double sign);
Tensors sort(Trace& trace, const Tensor& source, int dim, double sign);

/// A tensor seen through indices. `base` has the shape of what is picked, and stride 0 in the dimensions
/// that come from the indices.
struct Indexed {
  struct Dimension {
    Tensor index;  ///< broadcast to the shape of `base`
    int64_t size;
    int64_t stride;
  };
  Tensor base;
  std::vector<Dimension> dimensions;
  bool wraps = false;
};

Tensor gather(Trace& trace, const Indexed& source, const Layout& layout);

/// Writes or adds `values` to a new dense tensor, of which `target` is a view.
void scatter(Trace& trace, const Indexed& target, const Tensor& values, bool accumulate);

Tensor search(Trace& trace, const Tensor& sorted, const Tensor& values, bool right, DType result);
Tensor product(Trace& trace, const Tensor& left, const Tensor& right);
/// Of factors that need not have one dtype, in f32.
Tensor wide_product(Trace& trace, const Tensor& left, const Tensor& right, Precision precision);
Tensor grouped_product(Trace& trace, const Tensor& left, const Tensor& right, const Tensor& groups);
Tensor contract(Trace& trace, const Tensor& left, const Tensor& right, int dims);
Tensor solve_tridiagonal(Trace& trace, Tensors operands);

}  // namespace isokern
