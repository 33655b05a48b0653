#include "corpus/graph/layout.hpp"

#include "corpus/support/error.hpp"
#include "corpus/support/limits.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {

int64_t numel(const Shape& shape) {
  if (shape.size() > limits::kRank)
    fail("a tensor has {} dimensions; the limit is {}", shape.size(), limits::kRank);
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) fail("shape {} has a negative size", shape_text(shape));
    // An empty dimension counts as 1 here, so that the strides of an empty tensor cannot overflow either.
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > limits::kElements) {
      fail("shape {} is too large; the limit is 2^40 elements", shape_text(shape));
    }
  }
  return contains(shape, 0) ? 0 : count;
}

int64_t extent(const Layout& layout) {
  if (layout.strides.size() != layout.shape.size()) {
    fail("shape {} and strides {} differ in length", shape_text(layout.shape), shape_text(layout.strides));
  }
  const bool empty = numel(layout.shape) == 0;
  if (layout.offset < 0) fail("the offset {} is negative", layout.offset);
  __int128 last = layout.offset;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d] < 0) fail("strides {} have a negative entry", shape_text(layout.strides));
    last += static_cast<__int128>(std::max<int64_t>(layout.shape[d] - 1, 0)) * layout.strides[d];
    if (layout.strides[d] > limits::kElements) last = limits::kElements;
  }
  if (last >= limits::kElements) {
    fail("strides {} from offset {} span too much; the limit is 2^40 elements", shape_text(layout.strides),
         layout.offset);
  }
  return empty ? 0 : static_cast<int64_t>(last) + 1;
}

int64_t distinct_elements(const Layout& layout) {
  int64_t count = 1;
  for (int d = 0; d < layout.rank(); ++d) count *= layout.strides[d] == 0 ? 1 : layout.shape[d];
  return std::min(count, std::max<int64_t>(extent(layout) - layout.offset, 0));
}

Layout row_major(DType dtype, const Shape& shape) {
  numel(shape);
  Layout layout{dtype, shape, Shape(shape.size(), 1)};
  for (int d = layout.rank() - 1; d > 0; --d) {
    layout.strides[d - 1] = layout.strides[d] * std::max<int64_t>(shape[d], 1);
  }
  return layout;
}

bool is_row_major(const Layout& layout) {
  const Shape wanted = row_major(layout.dtype, layout.shape).strides;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape[d] != 1 && layout.strides[d] != wanted[d]) return numel(layout.shape) == 0;
  }
  return true;
}

Layout in_whole_bytes(Layout layout) {
  if (info(layout.dtype).bits >= 8) return layout;
  const auto refuse = [&] {
    fail(
        "{} has two elements to a byte, so it needs an even size in its dimension of stride 1, and even "
        "other strides and offset",
        name_of(layout.dtype));
  };
  int paired = -1;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d] == 1 && layout.shape[d] != 1) paired = d;
  }
  if (paired < 0 || layout.offset % 2 != 0) refuse();
  for (int d = 0; d < layout.rank(); ++d) {
    int64_t& halved = d == paired ? layout.shape[d] : layout.strides[d];
    if (halved % 2 != 0 && layout.shape[d] != 1) refuse();
    halved /= 2;
  }
  return {DType::u8, std::move(layout.shape), std::move(layout.strides), layout.offset / 2};
}

int dimension_index(int64_t dim, int rank) {
  if (dim < -rank || dim >= rank)
    fail("dimension {} is out of range for {}", dim, counted(rank, "dimension"));
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

std::string shape_text(const Shape& shape) { return "[" + join(shape) + "]"; }

}  // namespace isokern
