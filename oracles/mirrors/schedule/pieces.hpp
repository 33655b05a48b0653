#pragma once

#include "oracles/mirrors/schedule/dataflow.hpp"

namespace isokern::mirror {

/// Replaces each output that is ready, and that follows from a cat(), by a duty for each of its pieces. A
/// block then computes only its own piece's branch, where it would compute all of them and choose.
void cut_outputs_into_pieces(Dataflow& flow);

}  // namespace isokern::mirror
