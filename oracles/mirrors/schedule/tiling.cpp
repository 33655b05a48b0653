#include "oracles/mirrors/schedule/tiling.hpp"

#include <bit>
#include <numeric>

namespace isokern::mirror {
namespace {

constexpr int kWarpThreads = 32;
/// Two wide loads of 16-bit elements for each thread of four warps.
constexpr int64_t kUsualTile = 2048;
constexpr int64_t kLeastTile = 256;
/// A row of this length still fits the registers of sixteen warps.
constexpr int64_t kLongestHeld = 16384;
/// Up to this many elements, a second launch costs more than the idle multiprocessors do.
constexpr int64_t kTooFewToSplit = 1 << 15;
constexpr int kMostUnrolled = 4;

int64_t next_pow2(int64_t n) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n))); }
int64_t reach(const Access& access, int axis) { return std::abs(stride_along(access.offset, axis)); }

/// The bytes of the memories that whole tiles go through along this axis, in steps of one element.
int64_t bytes_running_along(const Footprint& footprint, int axis) {
  std::set<int> seen;
  int64_t bytes = 0;
  for (const Access& access : footprint.accesses) {
    if (access.axes == footprint.all() && reach(access, axis) == 1 && seen.insert(access.memory).second)
      bytes += footprint.bytes(access);
  }
  return bytes;
}

Tiling with_columns(const Footprint& footprint, Axes columns) {
  const auto merged = [&](Axes axes) {
    return Extent{best_order(footprint, axes), footprint.elements_along(axes)};
  };
  return {.rows = merged(footprint.all() & ~columns), .columns = merged(columns)};
}

Axes axes_in(const Extent& extent) {
  Axes axes = 0;
  for (const int axis : extent.axes) axes |= 1U << axis;
  return axes;
}

Order order_of(const Tiling& tiling) {
  Order order = tiling.rows.axes;
  order.insert(order.end(), tiling.columns.axes.begin(), tiling.columns.axes.end());
  return order;
}

/// The usual tile, or less if each element is much work, or if the device would have too few blocks.
int64_t elements_per_block(const Footprint& footprint) {
  const int bytes = footprint.bytes_per_element();
  int64_t tile = bytes <= 8 ? kUsualTile : bytes <= 48 ? kUsualTile / 2 : kUsualTile / 4;
  while (tile > kLeastTile && footprint.elements_along(footprint.all()) < 2 * footprint.sms * tile) tile /= 2;
  // A thread's code is written out for each of its elements, and must fit its registers and the cache.
  constexpr int64_t kMostOperations = 100'000;
  while (tile > kLeastTile / 2 && footprint.operations * tile > kMostOperations) tile /= 2;
  return tile;
}

void fill_with_rows(Tiling& tiling, int64_t elements) {
  tiling.rows.tile = std::clamp<int64_t>(elements / tiling.columns.tile, 1, next_pow2(tiling.rows.length));
}

int warps_for(int64_t elements, int64_t per_thread) {
  return static_cast<int>(std::clamp<int64_t>(elements / per_thread / kWarpThreads, 4, 16));
}

/// Cuts the walk into parts of at least `least_steps` tiles, for at most `blocks` blocks: a few more would
/// run by themselves when all others have ended.
void split(Tiling& tiling, int64_t blocks, int64_t least_steps) {
  const Extent& walk = tiling.along(tiling.walked);
  const int64_t parts = std::max<int64_t>(blocks / tiling.blocks(), 1);
  int64_t steps = std::max(cdiv(cdiv(walk.length, walk.tile), parts), least_steps);
  if (tiling.walked == tiling.reduced) steps = round_up(steps, steps > 2 * kMostUnrolled ? kMostUnrolled : 2);
  // Parts that are all whole need no mask.
  const int64_t granule =
      std::min<int64_t>(steps & -steps, tiling.walked == tiling.reduced ? kMostUnrolled : 1);
  for (int64_t more = steps; more <= steps + steps / 8; more += granule) {
    if (walk.length % (more * walk.tile) != 0) continue;
    steps = more;
    break;
  }
  if (steps * walk.tile < walk.length) tiling.chunk = steps * walk.tile;
}

/// As many blocks of eight warps as the device holds at once: four to a multiprocessor, or three if a thread
/// has several things to keep. A long reduction gets twelve, which is a whole number of turns either way.
int64_t blocks_to_split_for(const Footprint& footprint) {
  constexpr int64_t kLongBytes = 100'000'000;
  const int bytes = footprint.bytes_per_element();
  const int each = bytes * footprint.elements_along(footprint.all()) > kLongBytes ? 12 : bytes <= 2 ? 4 : 3;
  return int64_t{each} * footprint.sms;
}

/// An axis along which much of the memory runs, and which this order would go through wastefully.
std::optional<int> crossing_axis(const Footprint& footprint, const Order& order) {
  constexpr int64_t kShare = 8;
  for (const int axis : order) {
    const auto is_wasteful = [&](const Access& access) {
      return access.axes == footprint.all() && reach(access, axis) == 1 &&
             moved_per_element(footprint, access, order) > 2 * footprint.element_bytes(access);
    };
    if (axis != order.back() &&
        kShare * bytes_running_along(footprint, axis) >= bytes_running_along(footprint, order.back()) &&
        std::ranges::any_of(footprint.accesses, is_wasteful))
      return axis;
  }
  return std::nullopt;
}

/// Whether each element comes from a place of its own, so that a block waits long for few bytes.
bool gathers(const Footprint& footprint) {
  return std::ranges::any_of(footprint.accesses, [&](const Access& access) {
    return access.axes == footprint.all() && !operands_of(access).empty();
  });
}

Tiling tile_along_rows(const Footprint& footprint, Axes reduced, bool may_split) {
  constexpr int64_t kLongestGathered = 1024;
  Tiling tiling = with_columns(footprint, reduced);
  tiling.reduced = kAlongColumns;
  const int64_t length = tiling.columns.length;
  const bool has_few_rows = may_split && tiling.rows.length < footprint.sms / 4;
  const bool waits = has_few_rows && gathers(footprint);
  const int64_t longest = waits                                                 ? kLongestGathered
                          : footprint.bytes_per_element() <= 4 && !has_few_rows ? kLongestHeld
                                                                                : kLongestHeld / 2;
  if (length <= longest) {
    tiling.columns.tile = next_pow2(length);
    fill_with_rows(tiling, elements_per_block(footprint));
    // With few blocks, more threads shorten each one's turn.
    tiling.warps = warps_for(tiling.columns.tile, tiling.blocks() <= footprint.sms ? 8 : 16);
    return tiling;
  }
  tiling.walked = kAlongColumns;
  tiling.columns.tile = 2 * kUsualTile;
  tiling.warps = 16;
  if (waits || (may_split && tiling.rows.length < 2 * footprint.sms && length > kTooFewToSplit / 2)) {
    tiling.columns.tile = waits ? kLeastTile / 2 : kUsualTile;
    tiling.warps = waits ? 4 : 8;
    split(tiling, blocks_to_split_for(footprint), 2);
  }
  return tiling;
}

/// The columns that fill a sector of the narrowest large access.
int64_t columns_in_a_sector(const Footprint& footprint) {
  const bool has_narrow = std::ranges::any_of(footprint.accesses, [&](const Access& access) {
    return access.axes == footprint.all() && footprint.element_bytes(access) <= 2;
  });
  return kSectorBytes / (has_narrow ? 2 : 4);
}

Tiling tile_down_columns(const Footprint& footprint, Axes reduced) {
  constexpr int64_t kWidest = 64;
  constexpr int64_t kNarrowest = 8;
  constexpr int64_t kMostUnsplitRows = 2048;
  constexpr int64_t kFewestSplitRows = 512;
  constexpr int64_t kMostUnsplit = 1 << 21;
  Tiling tiling = with_columns(footprint, footprint.all() & ~reduced);
  tiling.reduced = kAlongRows;
  const int64_t rows = tiling.rows.length;
  const int64_t columns = tiling.columns.length;
  const bool is_large = rows * columns > kMostUnsplit;
  int64_t& width = tiling.columns.tile;
  width = std::min(next_pow2(columns), std::max(kWidest, kUsualTile / next_pow2(rows)));
  // A narrower tile is better than a last one that is much empty.
  while (width > columns_in_a_sector(footprint) && 8 * (round_up(columns, width) - columns) > columns)
    width /= 2;
  // Few rows are better shared out by narrow tiles than by a second launch.
  const bool may_split =
      (rows > kMostUnsplitRows && rows * columns > kTooFewToSplit) || (rows > kFewestSplitRows && is_large);
  const int64_t narrowest = is_large ? columns_in_a_sector(footprint) : kNarrowest;
  while (!may_split && width > narrowest && cdiv(columns, width) < 2 * footprint.sms) width /= 2;
  if (next_pow2(rows) * width <= kLongestHeld / 2) {
    tiling.rows.tile = next_pow2(rows);
    // Each further warp has more to share with the others.
    const int64_t per_thread = tiling.blocks() <= footprint.sms ? 8
                               : tiling.blocks() > 8 * footprint.sms && footprint.bytes_per_element() <= 4
                                   ? 32
                                   : 16;
    tiling.warps = warps_for(tiling.rows.tile * width, per_thread);
    return tiling;
  }
  tiling.walked = kAlongRows;
  tiling.warps = 8;
  fill_with_rows(tiling, kUsualTile);
  if (may_split && tiling.blocks() <= 2 * footprint.sms) split(tiling, blocks_to_split_for(footprint), 4);
  return tiling;
}

/// Where some of the memory runs down the columns of held rows, a block takes enough rows to use its sectors.
void heighten_for_crossing(Tiling& tiling, const Footprint& footprint) {
  constexpr int64_t kRows = 8;
  if (tiling.rows.length < kRows * 2 * footprint.sms ||
      crossing_axis(footprint, order_of(tiling)) != tiling.rows.axes.back())
    return;
  const int64_t rows =
      std::min({kRows, next_pow2(tiling.rows.length), kLongestHeld / 2 / tiling.columns.tile});
  if (rows <= tiling.rows.tile) return;
  tiling.rows.tile = rows;
  tiling.warps = warps_for(rows * tiling.columns.tile, 16);
}

/// Enough steps at once for each thread to wait for 64 bytes, if they add few that are all masked.
int steps_at_once(const Tiling& tiling, const Footprint& footprint) {
  constexpr int64_t kWantedBytes = 64;
  constexpr int64_t kMostLoads = 16;
  constexpr int64_t kWidestPack = 8;
  constexpr size_t kMostAccesses = 24;
  if (tiling.walked == 0 || footprint.accesses.size() > kMostAccesses) return 1;
  const Extent& walk = tiling.along(tiling.walked);
  const int64_t steps = cdiv(tiling.chunk > 0 ? tiling.chunk : walk.length, walk.tile);
  const int64_t spare_steps = tiling.chunk > 0 ? 0 : steps / 4;
  const int64_t per_thread = tiling.rows.tile * tiling.columns.tile / (kWarpThreads * tiling.warps);
  const int64_t bytes = footprint.bytes_per_element() * per_thread;
  const int64_t loads = per_thread / std::gcd(tiling.columns.length, kWidestPack);
  const auto is_too_many = [&](int together) {
    return together * bytes > kWantedBytes || together * loads > kMostLoads ||
           round_up(steps, together) > steps + spare_steps;
  };
  int together = kMostUnrolled;
  while (together > 1 && is_too_many(together)) together /= 2;
  return together;
}

}  // namespace

Tiling tile_pointwise(const Footprint& footprint) {
  constexpr int64_t kTurnedSide = 64;
  constexpr int64_t kNarrowest = 32;
  constexpr int64_t kWidest = 256;
  const int64_t elements = elements_per_block(footprint);
  const Order order = best_order(footprint, footprint.all());
  const std::optional<int> crossing = crossing_axis(footprint, order);
  Axes inner = 0;
  for (size_t i = order.size(); i > 1; --i) {
    inner |= 1U << order[i - 1];
    const int64_t length = footprint.elements_along(inner);
    const auto cut = order.begin() + static_cast<ptrdiff_t>(i) - 1;
    Tiling tiling{.rows = {{order.begin(), cut}, footprint.elements_along(footprint.all() & ~inner)},
                  .columns = {{cut, order.end()}, length}};
    if (crossing == order[i - 2]) {
      tiling.columns.tile =
          std::min(next_pow2(length), elements < kUsualTile / 2 ? kTurnedSide / 2 : kTurnedSide);
      fill_with_rows(tiling, 2 * elements);
      return tiling;
    }
    // What depends on the column alone, such as a bias, is loaded once for all of a tile's rows.
    const auto is_shared_by_rows = [&](const Access& access) { return access.axes == inner; };
    if (!crossing && length % kNarrowest == 0 && std::ranges::any_of(footprint.accesses, is_shared_by_rows)) {
      tiling.columns.tile = std::gcd(length, kWidest);
      fill_with_rows(tiling, elements);
      if (tiling.rows.tile * tiling.columns.tile == elements) return tiling;
    }
  }
  const int64_t length = footprint.elements_along(footprint.all());
  return {.columns = {order, length, std::min(elements, next_pow2(length))}};
}

Tiling tile_reduction(const Footprint& footprint, Axes reduced, bool turned) {
  const Tiling along = tile_along_rows(footprint, reduced, true);
  if (reduced == footprint.all()) return along;
  const Tiling across = tile_down_columns(footprint, reduced);
  const auto rank = [&](const Tiling& tiling) {
    const Order order = order_of(tiling);
    return std::pair(cost_of(footprint, order), -bytes_running_along(footprint, order.back()));
  };
  return (rank(across) < rank(along)) != turned ? across : along;
}

bool is_better_turned(const Tiling& tiling, const Footprint& footprint) {
  // Down columns a block can always turn its tile. Along rows it has too few of them, unless they are short.
  constexpr int64_t kLongestTurnedRow = 1024;
  const double worth_it = tiling.reduced == kAlongRows && tiling.rows.length > kLongestTurnedRow ? 4 : 1.5;
  if (tiling.rows.length == 1 || (tiling.walked != 0 && tiling.walked != tiling.reduced)) return false;
  const auto cost_with = [&](const Extent& columns) {
    return cost_of(footprint, order_of(with_columns(footprint, axes_in(columns))));
  };
  return worth_it * cost_with(tiling.rows) < cost_with(tiling.columns);
}

Tiling tile_scan(const Footprint& footprint, Axes scanned) {
  return tile_along_rows(footprint, scanned, false);
}

void walk_down_rows(Tiling& tiling, int sms) {
  tiling.walked = kAlongRows;
  int64_t elements = 2 * kUsualTile;
  while (elements > kUsualTile / 2 && tiling.rows.length * tiling.columns.tile < 4 * sms * elements)
    elements /= 2;
  fill_with_rows(tiling, elements);
  tiling.rows.tile = std::max<int64_t>(1, std::min(tiling.rows.tile, next_pow2(tiling.rows.length) / 4));
  tiling.warps = warps_for(tiling.rows.tile * tiling.columns.tile, 16);
  // Such a block takes half of a multiprocessor's registers, or all of them.
  split(tiling, 2 * sms, 2);
}

Tiling completed(Tiling tiling, const Footprint& footprint) {
  // The one axis of a scan has only one order.
  for (Extent* extent : {&tiling.rows, &tiling.columns})
    extent->axes = best_order(footprint, axes_in(*extent));
  if (tiling.walked == 0 && tiling.reduced == kAlongColumns) heighten_for_crossing(tiling, footprint);
  tiling.unrolled = steps_at_once(tiling, footprint);
  return tiling;
}

std::string kind_of(const Kernel& kernel) {
  const Tiling& tiling = kernel.tiling;
  if (tiling.reduced == 0) {
    const bool scatters = std::ranges::any_of(
        kernel.stores, [](const Store& store) { return store.adds || !operands_of(store.access).empty(); });
    return scatters ? "scattering" : tiling.turned_width > 0 ? "transposing" : "pointwise";
  }
  if (tiling.walked != 0 && tiling.walked != tiling.reduced) return "rows_and_columns";
  const char* manner = tiling.chunk > 0 ? "split" : tiling.walked != 0 ? "walked" : "held";
  return fmt::format("{}_{}", manner, tiling.reduced == kAlongColumns ? "rows" : "columns");
}

}  // namespace isokern::mirror
