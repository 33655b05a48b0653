#pragma once

#include "oracles/reference/trace.hpp"

// The steps that go along a line, element after element.
namespace isokern {

/// The `count` greatest along a dimension, in order, and their positions. `sign` -1 gives the least.
Tensors greatest(Trace& trace, const Tensor& source, int dim, int64_t count, double sign);

/// Solves along the last dimension. The operands are the lower, main and upper diagonals, and the right side.
Tensor solve_tridiagonal(Trace& trace, const Tensors& operands);

}  // namespace isokern
