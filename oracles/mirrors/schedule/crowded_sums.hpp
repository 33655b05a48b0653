#pragma once

#include "corpus/graph/trace.hpp"

namespace isokern::mirror {

/// Atomic additions to one address wait for each other. So a scattered sum of many terms into few elements,
/// as in a histogram, goes into several copies, which a reduction then adds up.
void spread_crowded_sums(Trace& trace);

}  // namespace isokern::mirror
