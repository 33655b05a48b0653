#pragma once

#include "corpus/graph/layout.hpp"
#include "corpus/support/files.hpp"

namespace isokern {

/// The elements of one tensor of a safetensors file, in row-major order. It must have this shape.
std::vector<double> read_safetensor(const fs::path& file, const std::string& tensor, const Shape& shape);

}  // namespace isokern
