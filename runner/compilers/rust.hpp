#pragma once

#include <string>

#include "corpus/graph/dtype.hpp"

namespace isokern {

/// What a Rust port calls a dtype. A float of 8 bits or fewer is a byte.
std::string rust_type(DType dtype);

}  // namespace isokern
