#pragma once

#include <set>

#include "corpus/pattern.hpp"
#include "oracles/reference/tensor.hpp"

namespace isokern {

/// What tracing a reference shows of its tensors, with no Plan made of it.
struct TracedTensors {
  std::map<std::string, Tensor> named;  ///< the inputs, and each name that a line gives to a tensor
  std::set<int> storages_read;          ///< of inputs
  int64_t bytes_read = 0;               ///< if each input that is read at all is read whole
  int64_t largest = 0;                  ///< the elements of the largest storage
};

/// Throws what trace_reference() would.
TracedTensors trace_tensors(const Pattern& pattern, const Point& point);

}  // namespace isokern
