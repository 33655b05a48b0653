#include "oracles/mirrors/schedule/widening.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include "oracles/mirrors/schedule/footprint.hpp"

namespace isokern::mirror {
namespace {

using Kind = Operation::Kind;

constexpr int kWidestBytes = 16;
constexpr int kWidestRun = 8;
/// A variable for the place within a run.
constexpr int kLane = -3;

template <typename Visit>
void for_each_access(Kernel& kernel, const Visit& visit) {
  for (const Ref ref : live_operations(kernel.operations, kernel.stores)) {
    if (kernel.operations[ref].kind == Kind::load) visit(kernel.operations[ref].access);
  }
  for (Store& store : kernel.stores) visit(store.access);
}

class Runs {
 public:
  explicit Runs(const Kernel& kernel) : kernel_(kernel) {}

  /// Whether each aligned group of `run` neighbours along `axis` lies side by side, aligned, in memory. With
  /// a `step` of 0, whether it has one address. Its guard must be the same for all of them.
  bool holds(const Access& access, int axis, int run, int step) const {
    if (kernel_.tiling.along(1U << axis).length % run != 0) return false;
    const auto is_shared = [&](const Condition& condition) {
      const Index margin = condition.index + -condition.bound;
      return steps_by(margin, axis, run, 0) || steps_by(margin, axis, run, 1);
    };
    return steps_by(access.offset, axis, run, step) && std::ranges::all_of(access.guard, is_shared);
  }

  int longest(const Access& access, int axis, int most) const {
    int run = most;
    while (run > 1 && !holds(access, axis, run, 1)) run /= 2;
    return run;
  }

 private:
  /// Whether a value, such as the row that a gather picks, is the same throughout each such group.
  bool is_uniform(Ref ref, int axis, int run) const {
    const Operation& operation = kernel_.operations[ref];
    if ((operation.axes >> axis & 1) == 0) return true;
    if (const auto found = uniform_.find({ref, axis, run}); found != uniform_.end()) return found->second;
    const auto has_one_value = [&](Ref operand) { return is_uniform(operand, axis, run); };
    const bool reads_place = operation.kind == Kind::load || operation.kind == Kind::index;
    const bool is_pointwise = operation.kind == Kind::map || operation.kind == Kind::cast;
    return uniform_[{ref, axis, run}] =
               reads_place ? holds(operation.access, axis, run, 0)
                           : is_pointwise && std::ranges::all_of(operation.operands, has_one_value);
  }

  bool steps_by(const Index& index, int axis, int run, int step) const {
    const Index lane = variable(kLane, run);
    const Index rest = written_out(substitute(index,
                                              [&](const Atom& atom) {
                                                return atom.id == axis
                                                           ? variable(axis, atom.size / run) * run + lane
                                                           : variable(atom.id, atom.size);
                                              })) -
                       lane * step;
    bool varies = false;
    for_each_atom(rest, [&](const Atom& atom) {
      varies |= atom.kind == Atom::Kind::computed ? !is_uniform(atom.id, axis, run)
                                                  : atom.kind == Atom::Kind::variable && atom.id == kLane;
    });
    const auto is_aligned = [&](const Term& term) { return term.factor % run == 0; };
    return !varies &&
           (step == 0 || (rest.constant % run == 0 && std::ranges::all_of(rest.terms, is_aligned)));
  }

  const Kernel& kernel_;
  mutable std::map<std::tuple<Ref, int, int>, bool> uniform_;
};

class Widener {
 public:
  Widener(Kernel& kernel, const std::vector<Memory>& memories)
      : kernel_(kernel), tiling_(kernel.tiling), memories_(memories), runs_(kernel) {}

  void run() {
    for_each_access(kernel_, [&](Access& access) {
      kernel_.bytes += bytes(access);
      turn_if_better(access);
    });
    tiling_.width = cheapest_width();
    for_each_access(kernel_, [&](Access& access) {
      if (!access.turned) access.run = run_of(access, tiling_.width);
      access.caching = caching_of(access);
    });
  }

 private:
  int element_bytes(const Access& access) const { return info(memories_[access.memory].dtype).bits / 8; }
  int widest(const Access& access) const {
    return std::min(kWidestRun, kWidestBytes / element_bytes(access));
  }

  int64_t elements(Axes axes) const {
    return ((axes & kAlongRows) != 0 ? tiling_.rows.length : 1) *
           ((axes & kAlongColumns) != 0 ? tiling_.columns.length : 1);
  }
  /// What is read again and again, such as a channel's scale, comes from the cache.
  int64_t bytes(const Access& access) const {
    return element_bytes(access) * std::min(elements(access.axes), memories_[access.memory].elements);
  }

  bool is_atomic(const Access& access) const {
    return std::ranges::any_of(kernel_.stores,
                               [&](const Store& store) { return &store.access == &access && store.adds; });
  }

  /// A tile is turned in shared memory, whose words have four bytes.
  void turn_if_better(Access& access) {
    constexpr int64_t kLeastRows = 8;
    constexpr int64_t kLargestTile = 4096;
    const bool runs_down =
        stride_along(access.offset, kRow) == 1 && std::abs(stride_along(access.offset, kColumn)) > 1;
    access.turned = runs_down && access.axes == (kAlongRows | kAlongColumns) &&
                    tiling_.rows.tile >= kLeastRows &&
                    tiling_.rows.tile * tiling_.columns.tile <= kLargestTile && element_bytes(access) <= 4 &&
                    operands_of(access).empty() && !is_atomic(access);
    if (!access.turned) return;
    access.run = runs_.longest(access, kRow, widest(access));
    tiling_.turned_width = std::max(tiling_.turned_width, access.run);
  }

  int run_of(const Access& access, int width) const {
    const bool adds_singly = is_atomic(access) && memories_[access.memory].dtype != DType::f32;
    if ((access.axes & kAlongColumns) == 0 || adds_singly) return 1;
    if (!access.is_store && width > 1 && runs_.holds(access, kColumn, width, 0)) return 0;
    return runs_.longest(access, kColumn, std::min(width, widest(access)));
  }

  /// What an access costs for each element. An instruction costs a little by itself, and more for each cache
  /// line that a warp loads from, or each sector that it stores to. So a thread that holds several neighbours
  /// is in the way of any access that cannot move them at once.
  double cost_of(const Access& access, int width) const {
    constexpr double kOfInstruction = 3;
    constexpr double kOfSector = 0.5;
    constexpr int kLineBytes = 128;
    std::vector<int64_t> offsets;
    for (int64_t first = 0; first < 32 * width; first += width) {
      const std::array at{first / tiling_.columns.tile, first % tiling_.columns.tile};
      offsets.push_back(value_at(access.offset, at) * element_bytes(access));
    }
    const double traffic =
        access.is_store ? kOfSector * count_pieces(offsets, kSectorBytes) : count_pieces(offsets, kLineBytes);
    const int run = run_of(access, width);
    const bool serves_rows = (access.axes & kAlongRows) == 0 && tiling_.rows.length > 1;
    return (serves_rows ? 0.25 : 1) * (kOfInstruction + traffic) / (run == 0 ? width : run);
  }

  int cheapest_width() const {
    const int64_t per_thread = tiling_.rows.tile * tiling_.columns.tile / (32 * tiling_.warps);
    const int64_t most = std::min({per_thread, tiling_.columns.tile, int64_t{kWidestRun}});
    int cheapest = 1;
    double least_cost = HUGE_VAL;
    for (int width = 1; width <= most && tiling_.columns.length % width == 0; width *= 2) {
      double cost = 0;
      for_each_access(kernel_, [&](const Access& access) {
        if (!access.turned && (access.axes & kAlongColumns) != 0) cost += cost_of(access, width);
      });
      if (cost <= least_cost) std::tie(cheapest, least_cost) = std::pair(width, cost);
    }
    return cheapest;
  }

  /// As in pack.cuh: what is read once is dropped from the caches first, but for the longest streams.
  Access::Caching caching_of(const Access& access) const {
    constexpr int64_t kShortStreamBytes = 72'000'000;
    const auto writes_it = [&](const Store& store) { return store.access.memory == access.memory; };
    if (std::ranges::any_of(kernel_.stores, writes_it)) return Access::Caching::plain;
    const int64_t all = elements(kAlongRows | kAlongColumns);
    const bool walks_twice =
        tiling_.walked != 0 && std::ranges::any_of(kernel_.stores, [&](const Store& store) {
          return (store.access.axes & tiling_.walked) != 0 && kernel_.operations[store.value].walks > 0;
        });
    const bool is_streamed = access.run > 1 && elements(access.axes) == all &&
                             memories_[access.memory].elements == all && access.guard.empty() && !walks_twice;
    if (!is_streamed) return Access::Caching::reused;
    // What a split reduction reads, the next pass may still find in L2.
    return kernel_.bytes <= kShortStreamBytes && tiling_.chunk == 0 ? Access::Caching::once
                                                                    : Access::Caching::plain;
  }

  Kernel& kernel_;
  Tiling& tiling_;
  const std::vector<Memory>& memories_;
  Runs runs_;
};

}  // namespace

void merge_axes(Kernel& kernel, const Shape& sizes) {
  std::vector<Index> digits(sizes.size());
  std::vector<Axes> directions(sizes.size());
  for (const int id : {kRow, kColumn}) {
    const Extent& extent = kernel.tiling.along(1U << id);
    int64_t below = 1;
    for (const int axis : extent.axes | std::views::reverse) {
      digits[axis] = variable(id, extent.length) / below % sizes[axis];
      directions[axis] = 1U << id;
      below *= sizes[axis];
    }
  }
  const auto merged = [&](Axes axes) {
    Axes result = 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      result |= (axes >> axis & 1) != 0 ? directions[axis] : 0;
    return result;
  };
  const auto merge = [&](Access& access, Axes axes) {
    const auto digit = [&](const Atom& atom) {
      return atom.id >= 0 ? digits[atom.id] : variable(atom.id, atom.size);
    };
    access.offset = written_out(substitute(access.offset, digit));
    for (Condition& condition : access.guard) {
      condition.index = written_out(substitute(condition.index, digit));
      condition.bound -= std::exchange(condition.index.constant, 0);
    }
    access.axes = merged(axes);
  };
  for (const Ref ref : live_operations(kernel.operations, kernel.stores)) {
    Operation& operation = kernel.operations[ref];
    merge(operation.access, operation.axes);
    operation.axes = operation.access.axes;
    operation.over = merged(operation.over);
  }
  for (Store& store : kernel.stores) merge(store.access, store.access.axes);
}

void drop_needless_padding(Kernel& kernel) {
  std::vector<Operation>& operations = kernel.operations;
  const auto unpadded = [&](Ref ref) {
    const Operation& operation = operations[ref];
    if (operation.kind != Kind::map || operation.op != Op::where) return ref;
    const Operation& inside = operations[operation.operands[0]];
    const bool is_needless = inside.kind == Kind::inside && !kernel.tiling.is_ragged(inside.over) &&
                             (operations[operation.operands[1]].axes & inside.over) != 0;
    return is_needless ? operation.operands[1] : ref;
  };
  for (const Ref ref : live_operations(operations, kernel.stores)) {
    for (Ref& operand : operations[ref].operands) operand = unpadded(operand);
  }
}

void widen_accesses(Kernel& kernel, const std::vector<Memory>& memories) { Widener(kernel, memories).run(); }

}  // namespace isokern::mirror
