#pragma once

#include "compare/comparison.hpp"
#include "tools/command.hpp"

namespace isokern {

/// The arguments that `compare`, `audit` and `report` share.
struct PairArguments {
  std::string base;
  std::string other;
  std::string db;
  std::string tie;
  Request unfinished;

  Options side_options(bool required);
  /// For the commands that print ratios.
  Options ratio_options();
  /// Its sides are left empty if none was given.
  Request request() const;
};

}  // namespace isokern
