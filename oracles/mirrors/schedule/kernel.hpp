#pragma once

#include <set>

#include "corpus/graph/layout.hpp"
#include "oracles/mirrors/schedule/operations.hpp"

// One kernel of a schedule. Its elements form a matrix, and a block takes one tile of that, or walks over
// several.
namespace isokern::mirror {

/// The matrix's rows, or its columns.
struct Extent {
  std::vector<int> axes;  ///< that were merged into it, the outermost first
  int64_t length = 1;
  int64_t tile = 1;  ///< a power of two
};

struct Tiling {
  Extent rows;
  Extent columns;
  Axes reduced = 0;  ///< kAlongRows, kAlongColumns or neither
  Axes walked = 0;   ///< likewise
  /// Where several blocks share a walk, the length of each one's part. Else 0.
  int64_t chunk = 0;
  int unrolled =
      1;  ///< the steps of a walk that are taken at once, so that their loads are in flight together
  int warps = 4;
  int width = 1;         ///< the neighbours in a row that belong together, for wide loads
  int turned_width = 0;  ///< likewise in a column, if any access is turned

  const Extent& along(Axes direction) const { return direction == kAlongRows ? rows : columns; }
  /// How many blocks lie side by side in this direction.
  int64_t blocks_along(Axes direction) const {
    const Extent& extent = along(direction);
    return walked != direction ? cdiv(extent.length, extent.tile)
           : chunk > 0         ? cdiv(extent.length, chunk)
                               : 1;
  }
  /// Whether some tile reaches past the end.
  bool is_ragged(Axes direction) const {
    const Extent& extent = along(direction);
    return extent.length % (walked != direction ? extent.tile
                            : chunk > 0         ? chunk
                                                : unrolled * extent.tile) !=
           0;
  }
  int64_t blocks() const { return blocks_along(kAlongRows) * blocks_along(kAlongColumns); }
};

struct Store {
  Access access;
  Ref value = -1;
  bool adds = false;  ///< atomically
};

struct Instruction {
  enum class Kind {
    define,  ///< gives the operation `subject` a name; the others stand in the expressions that use them
    update,  ///< gives the carried operation `subject` its next value
    store,   ///< makes the store `subject`
    begin_walk,
    end_walk,
  };

  Kind kind = Kind::define;
  int subject = -1;
};

struct Kernel {
  std::string kind;  ///< such as "held_rows"
  Tiling tiling;
  std::vector<Operation> operations;
  std::vector<Store> stores;
  std::vector<Instruction> instructions;
  std::set<int> pieces;  ///< the memories of which it writes a piece that no other kernel does
  int64_t bytes = 0;     ///< that it moves
};

/// The operations that the stores need, in the order of the list.
std::vector<Ref> live_operations(const std::vector<Operation>& operations, const std::vector<Store>& stores);

/// Its loads' accesses, and then its stores'.
std::vector<Access> accesses_of(const std::vector<Operation>& operations, const std::vector<Store>& stores);

/// Orders a tiled kernel's operations, and puts those that need it into walks.
std::vector<Instruction> instructions_of(const Kernel& kernel);

}  // namespace isokern::mirror
