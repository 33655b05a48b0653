#pragma once

#include "corpus/language/value.hpp"

// Python's operators on numbers and lists, except that integers have 64 bits and overflow is an error.
namespace isokern {

Value apply_unary(std::string_view symbol, const Value& operand);
Value apply_binary(std::string_view symbol, const Value& left, const Value& right);
Value subscript_list(const List& items, const Value& subscript);

/// The positions that a slice picks from `size` items.
struct SliceRange {
  int64_t start, count, step;
};
SliceRange resolve_slice(const Slice& slice, int64_t size);

/// A position, which may count from the end, as an index.
int64_t resolve_index(int64_t position, int64_t size);

}  // namespace isokern
