// The order in which blocks take the tiles of a matrix product, or of causal attention.
#pragma once

namespace isokern {

struct Corner {
  int row, column;
};

/// Goes down each column of a band of BAND rows of tiles before it moves across, and back along the next
/// band. The tiles in work at one time then form a rough square, which needs the fewest rows of both operands
/// in L2.
template <int M, int N, int TILE_M, int TILE_N, int BAND>
__device__ inline Corner corner_of(unsigned tile) {
  constexpr unsigned DOWN = (M + TILE_M - 1) / TILE_M, ACROSS = (N + TILE_N - 1) / TILE_N;
  if constexpr (DOWN <= BAND) return {int(tile % DOWN * TILE_M), int(tile / DOWN * TILE_N)};
  const unsigned band = tile / (BAND * ACROSS), rest = tile % (BAND * ACROSS);
  const unsigned height = DOWN % BAND == 0 || (band + 1) * BAND <= DOWN ? BAND : DOWN % BAND;
  const unsigned across = band % 2 == 0 ? rest / height : ACROSS - 1 - rest / height;
  return {int((band * BAND + rest % height) * TILE_M), int(across * TILE_N)};
}

struct RankedTile {
  int section, head, rank;
};

/// Under a causal mask a head's TILES differ in length, and the long ones should start first. Tiles of one
/// head should also run together, to share its operands in L2. So the heads are taken a SECTION at a time,
/// and within one, all heads' tiles of a rank come before any of the next.
template <int HEADS, int TILES, int SECTION>
__device__ inline RankedTile ranked_tile(unsigned number) {
  const unsigned section = number / (SECTION * TILES);
  const unsigned rest = number % (SECTION * TILES);
  const unsigned heads = HEADS % SECTION == 0 || (section + 1) * SECTION <= HEADS ? SECTION : HEADS % SECTION;
  return {int(section), int(section * SECTION + rest % heads), int(rest / heads)};
}

}  // namespace isokern
