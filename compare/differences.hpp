#pragma once

#include "compare/selection.hpp"

namespace isokern {

/// One way in which what ran differs between two results. Times are no part of it.
struct RunDifference {
  std::string pattern;
  std::string point;
  std::string port;
  std::string what;
  std::string base;
  std::string other;
};

/// Pairs by pattern and point, and by port too unless each side is one series.
std::vector<RunDifference> find_differences(const std::vector<Result>& base,
                                            const std::vector<Result>& other);

}  // namespace isokern
