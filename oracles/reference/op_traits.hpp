#pragma once

#include "corpus/graph/primitives.hpp"

namespace isokern {

/// What the allowances and the gate need to know of an element-wise operator.
struct OpTraits {
  bool exact = false;   ///< it picks or moves a value, or changes its sign
  bool copies = false;  ///< its result is one of its operands
  bool clamps = false;
  bool steps = false;            ///< a small change in an operand changes the result by much or not at all
  bool gives_fractions = false;  ///< though it steps
  bool compares = false;
  bool shifts = false;
  bool keeps_whole = false;  ///< whole operands give a whole result
  /// PyTorch takes a Python number in the tensor's dtype. Other arithmetic takes it in f32, even for bf16.
  bool narrows_numbers = false;
};

const OpTraits& traits_of(Op op);

}  // namespace isokern
