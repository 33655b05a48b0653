#pragma once

#include "corpus/language/evaluate.hpp"
#include "corpus/pattern/inputs.hpp"

// The fills whose values the host lists: lengths(), routes() and file(). They decide how much work there is,
// so a seed only moves their values around, and the least bytes that a port must move follow from them.
namespace isokern {

void check_listed_fill(const Fill& fill, const Layout& layout);

/// In row-major order.
std::vector<double> listed_values(const Input& input, uint64_t seed);

/// What a pattern's stated bytes and flops may use: the point's values, total(input) and
/// count_distinct(input).
NameScope bytes_scope(const std::vector<Input>& inputs, const Point& point);

}  // namespace isokern
