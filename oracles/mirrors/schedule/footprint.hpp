#pragma once

#include "oracles/mirrors/schedule/dataflow.hpp"
#include "oracles/mirrors/schedule/kernel.hpp"

// The memory that a kernel touches, and the order of its axes in which neighbours touch the least of it.
namespace isokern::mirror {

/// The least that the memory system moves.
constexpr int kSectorBytes = 32;

/// All that a tiling is chosen from.
struct Footprint {
  Shape sizes;  ///< of the axes
  std::vector<Access> accesses;
  const std::vector<Memory>& memories;
  int sms = 0;
  int64_t operations = 0;  ///< for each element, where they are known

  Axes all() const { return (1U << sizes.size()) - 1; }
  int64_t elements_along(Axes axes) const;
  int element_bytes(const Access& access) const { return info(memories[access.memory].dtype).bits / 8; }
  int64_t bytes(const Access& access) const { return element_bytes(access) * elements_along(access.axes); }
  /// Of the accesses that differ for each element.
  int bytes_per_element() const;
};

/// Axes, with the outermost first.
using Order = std::vector<int>;

/// How many aligned pieces of this size the places of an access lie in.
int count_pieces(std::vector<int64_t> byte_offsets, int piece_bytes);

/// The bytes of whole sectors that an access moves for each element, if a warp takes them in this order.
double moved_per_element(const Footprint& footprint, const Access& access, const Order& order);

/// The same for all the accesses, weighted by what their waste costs.
double cost_of(const Footprint& footprint, const Order& order);

/// These axes in the cheapest of the orders that the accesses have in memory.
Order best_order(const Footprint& footprint, Axes axes);

}  // namespace isokern::mirror
