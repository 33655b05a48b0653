#pragma once

#include "oracles/mirrors/schedule/footprint.hpp"

// Which of a kernel's axes become rows and which columns, and how much of them a block takes. The columns are
// always the axes along which most of the memory runs.
namespace isokern::mirror {

Tiling tile_pointwise(const Footprint& footprint);
/// Along rows or down columns, whichever suits the footprint; or if `turned`, the other.
Tiling tile_reduction(const Footprint& footprint, Axes reduced, bool turned);
/// Whether the other direction would suit all of the kernel's accesses much better.
bool is_better_turned(const Tiling& tiling, const Footprint& footprint);
/// The scanned axis is all of the columns, whatever the memory's order.
Tiling tile_scan(const Footprint& footprint, Axes scanned);
/// Has a block that holds whole rows walk down several tiles of them, to sum columns on the way.
void walk_down_rows(Tiling& tiling, int sms);

/// A reduction's tiling, with what can be chosen only once all of the kernel's accesses are known.
Tiling completed(Tiling tiling, const Footprint& footprint);

/// The kind of schedule, in a word or two, which is also the kernel's name.
std::string kind_of(const Kernel& kernel);

}  // namespace isokern::mirror
