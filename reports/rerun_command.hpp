#pragma once

#include "compare/pair.hpp"

namespace isokern {

/// The shell command that measures a pair again, built and timed as its OTHER side was. Empty for imported
/// results.
std::string rerun_command(const Pair& pair, const std::vector<Run>& runs);

}  // namespace isokern
