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

/// Between the results that a comparison would pair.
std::vector<RunDifference> find_differences(const Sides& sides);

}  // namespace isokern
