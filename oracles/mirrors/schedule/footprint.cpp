#include "oracles/mirrors/schedule/footprint.hpp"

#include <ranges>

namespace isokern::mirror {
namespace {

Order order_in_memory(const Access& access, Order order) {
  std::map<int, int64_t> reaches;
  for (const int axis : order) {
    const int64_t reach = std::abs(stride_along(access.offset, axis));
    reaches[axis] = reach == 0 ? INT64_MAX : reach;
  }
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return reaches[axis]; });
  return order;
}

}  // namespace

int64_t Footprint::elements_along(Axes axes) const {
  int64_t elements = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) elements *= (axes >> axis & 1) != 0 ? sizes[axis] : 1;
  return elements;
}

int Footprint::bytes_per_element() const {
  int total = 0;
  for (const Access& access : accesses) total += access.axes == all() ? element_bytes(access) : 0;
  return total;
}

int count_pieces(std::vector<int64_t> byte_offsets, int piece_bytes) {
  const int64_t least = std::ranges::min(byte_offsets);
  for (int64_t& offset : byte_offsets) offset = (offset - least) / piece_bytes;
  std::ranges::sort(byte_offsets);
  return static_cast<int>(std::ranges::unique(byte_offsets).begin() - byte_offsets.begin());
}

double moved_per_element(const Footprint& footprint, const Access& access, const Order& order) {
  constexpr int64_t kWarpElements = 128;
  int64_t count = 1;
  for (const int axis : order) count = std::min(count * footprint.sizes[axis], kWarpElements);
  std::vector<int64_t> offsets;
  Shape at(footprint.sizes.size());
  for (int64_t element = 0; element < count; ++element) {
    int64_t rest = element;
    for (const int axis : order | std::views::reverse) {
      at[axis] = rest % footprint.sizes[axis];
      rest /= footprint.sizes[axis];
    }
    offsets.push_back(value_at(access.offset, at) * footprint.element_bytes(access));
  }
  return kSectorBytes * count_pieces(offsets, kSectorBytes) / static_cast<double>(count);
}

double cost_of(const Footprint& footprint, const Order& order) {
  // L1 keeps the rest of a loaded sector for the next thread that wants it. A store has no such help.
  constexpr double kOfStore = 3;
  constexpr double kOfCachedVector = 0.125;
  double cost = 0;
  for (const Access& access : footprint.accesses) {
    const double weight = access.axes != footprint.all() ? kOfCachedVector : access.is_store ? kOfStore : 1;
    cost += weight * moved_per_element(footprint, access, order);
  }
  return cost;
}

Order best_order(const Footprint& footprint, Axes axes) {
  Order natural;
  for (int axis = 0; axis < std::ssize(footprint.sizes); ++axis) {
    if ((axes >> axis & 1) != 0) natural.push_back(axis);
  }
  std::vector<Order> orders;
  for (const Access& access : footprint.accesses) {
    if (access.axes != footprint.all()) continue;
    if (Order order = order_in_memory(access, natural); !contains(orders, order))
      orders.push_back(std::move(order));
  }
  if (orders.size() <= 1) return orders.empty() ? natural : orders.front();
  std::vector<double> costs;
  for (const Order& order : orders) costs.push_back(cost_of(footprint, order));
  return orders[std::ranges::min_element(costs) - costs.begin()];
}

}  // namespace isokern::mirror
