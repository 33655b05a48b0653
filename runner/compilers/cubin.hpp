#pragma once

#include "runner/compilers/binary.hpp"

namespace isokern {

/// Reads each kernel's parameters and resources from the cubin. The PTX, if any, tells floats from
/// integers, and the assembler's verbose log, if any, tells spills from other local memory.
Binary describe_cubin(std::string cubin, std::string ptx, const std::string& log);

/// The architecture that a cubin was assembled for, such as "sm_90".
std::string cubin_arch(std::string_view cubin);

}  // namespace isokern
