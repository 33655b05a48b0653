#include "oracles/mirrors/schedule/alternatives.hpp"

namespace isokern::mirror {
namespace {

Axes free_direction(const Tiling& tiling) {
  if (tiling.walked != 0) return tiling.walked;
  if (tiling.rows.length > 1 && tiling.reduced != kAlongRows) return kAlongRows;
  return tiling.reduced != kAlongColumns && tiling.columns.length > 1 ? kAlongColumns : 0;
}

}  // namespace

Alternatives alternatives_of(const Kernel& kernel) {
  constexpr int64_t kLargestTile = 16384;
  const Tiling& tiling = kernel.tiling;
  Alternatives alternatives{.direction = free_direction(tiling),
                            .warps = {tiling.warps, tiling.warps / 2, tiling.warps * 2}};
  if (alternatives.direction == 0) return alternatives;

  const Extent& extent = tiling.along(alternatives.direction);
  alternatives.tiles = {extent.tile};
  if (extent.tile > (alternatives.direction == kAlongColumns ? tiling.width : 1))
    alternatives.tiles.push_back(extent.tile / 2);
  // A turned tile is as large as its shared memory allows.
  const int64_t doubled = 2 * tiling.unrolled * extent.tile;
  const bool needs_no_new_mask = tiling.is_ragged(alternatives.direction) || extent.length % doubled == 0;
  if (tiling.turned_width == 0 && needs_no_new_mask && tiling.chunk % doubled == 0 &&
      extent.tile < extent.length && 2 * tiling.rows.tile * tiling.columns.tile <= kLargestTile)
    alternatives.tiles.push_back(2 * extent.tile);
  return alternatives;
}

}  // namespace isokern::mirror
