#pragma once

#include "corpus/planner.hpp"
#include "oracles/reference.hpp"

namespace isokern {

/// The `floor` series: one kernel that reads and writes the bytes that the pattern must.
PlannedPort plan_floor(const Reference& reference, const Tuning& tuning = {});

}  // namespace isokern
