#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "corpus/graph/dtype.hpp"

namespace isokern {

using Shape = std::vector<int64_t>;

/// Where a tensor's elements lie in a buffer. Strides and offset count elements.
struct Layout {
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t offset_bytes() const { return bytes_of(dtype, offset); }
  bool operator==(const Layout&) const = default;
};

constexpr int64_t cdiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return cdiv(a, multiple) * multiple; }

/// The number of elements. Refuses negative sizes, and shapes past the limits.
int64_t numel(const Shape& shape);

/// The elements that a buffer needs to hold the layout. Refuses negative strides, and spans past the limit.
int64_t extent(const Layout& layout);

/// The elements that the layout touches: a broadcast dimension counts once.
int64_t distinct_elements(const Layout& layout);

Layout row_major(DType dtype, const Shape& shape);
bool is_row_major(const Layout& layout);

/// The same memory in whole bytes: a layout of 4-bit elements as u8 pairs, with the first in the low half.
/// Refuses one whose pairs do not begin and end with bytes.
Layout in_whole_bytes(Layout layout);

/// A dimension, which may count from the end, as an index.
int dimension_index(int64_t dim, int rank);

/// "[3, 77]".
std::string shape_text(const Shape& shape);

}  // namespace isokern
