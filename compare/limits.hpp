#pragma once

#include "compare/summary.hpp"

namespace isokern {

/// How much slower OTHER may be before a build fails, as a share: 0.01 for 1%.
struct Limits {
  std::optional<double> geomean;
  std::optional<double> any_point;
};

/// One sentence for each way in which the comparison fails. Without limits there are none.
Names breaches(const Comparison& comparison, const Summary& summary, const Limits& limits);

/// "1%" and "1" are both 0.01.
double parse_percent(std::string_view flag, std::string_view text);

}  // namespace isokern
