#pragma once

#include "oracles/reference/trace.hpp"

// The steps that sum products.
namespace isokern {

/// Sums over the last `dims` dimensions of both. The others broadcast, and the result is row-major.
Tensor contract(Trace& trace, const Tensor& left, const Tensor& right, int dims);

/// [..., M, K] times [..., K, N], with the leading dimensions broadcast.
Tensor product(Trace& trace, const Tensor& left, const Tensor& right);

}  // namespace isokern
