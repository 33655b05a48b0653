#pragma once

#include "reports/table.hpp"
#include "runner/store/records.hpp"

namespace isokern {

/// Everything that Python's Report holds: the results, each with its "ratios" to the series `beside` at its
/// point, and a table of them as "text" and as "header" and "rows".
Json trial_json(const std::vector<Result>& results, const std::vector<std::string>& beside);

}  // namespace isokern
