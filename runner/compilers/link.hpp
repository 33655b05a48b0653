#pragma once

#include "runner/compilers/binary.hpp"

namespace isokern {

/// Fits a plan's launches to the kernels that were compiled for it, one Binary for each Program: applies a
/// compiler's calling convention, and checks names, arguments and block sizes. Errors name the plan's line.
void link(Plan& plan, const std::vector<Binary>& binaries, const std::string& plan_file);

}  // namespace isokern
