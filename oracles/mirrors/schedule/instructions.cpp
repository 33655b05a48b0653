#include <algorithm>
#include <ranges>
#include <set>

#include "oracles/mirrors/schedule/kernel.hpp"

namespace isokern::mirror {
namespace {

using Kind = Operation::Kind;

std::vector<Ref> operands_of(const Store& store) {
  std::vector<Ref> operands = operands_of(store.access);
  operands.push_back(store.value);
  return operands;
}

class Sequencer {
 public:
  explicit Sequencer(const Kernel& kernel)
      : kernel_(kernel),
        operations_(kernel.operations),
        live_(live_operations(kernel.operations, kernel.stores)),
        in_walk_(operations_.size()),
        named_(operations_.size()),
        done_(operations_.size()) {
    for (const Ref ref : live_) in_walk_[ref] = changes_with_each_step(operations_[ref]);
    choose_names();
  }

  std::vector<Instruction> run() {
    int last_walk = -1;
    for (const Ref ref : live_) last_walk = std::max(last_walk, operations_[ref].walks);
    for (int walk = 0; walk <= last_walk && kernel_.tiling.walked != 0; ++walk) add_walk(walk);
    std::vector<int> stores;
    for (int s = 0; s < std::ssize(kernel_.stores); ++s) {
      if (!is_in_walk(kernel_.stores[s])) stores.push_back(s);
    }
    add_body({}, stores);
    return std::move(instructions_);
  }

 private:
  bool changes_with_each_step(const Operation& operation) const {
    if (operation.kind == Kind::after) return false;
    const bool reads_place =
        operation.kind == Kind::index || operation.kind == Kind::inside || operation.kind == Kind::load;
    bool changes =
        operation.kind == Kind::carried || (reads_place && (operation.axes & kernel_.tiling.walked) != 0);
    for_each_atom(operation.access.offset, [&](const Atom& atom) {
      changes |= atom.kind == Atom::Kind::variable && atom.id == kStep;
    });
    return changes || std::ranges::any_of(operation.operands, [&](Ref operand) { return in_walk_[operand]; });
  }

  bool is_in_walk(const Store& store) const { return (store.access.axes & kernel_.tiling.walked) != 0; }

  int walks_before(const Store& store) const {
    int walks = 0;
    for (const Ref operand : operands_of(store)) walks = std::max(walks, operations_[operand].walks);
    return walks;
  }

  /// A value gets a name if the pattern gave it one, if it is used twice, or if a line would be too long.
  void choose_names() {
    constexpr int kLongestExpression = 6;
    std::vector<int> uses(operations_.size());
    for (const Ref ref : live_) {
      const Operation& operation = operations_[ref];
      // One that is used in a walk is computed before it, and an address's are spelled more than once.
      for (const Ref operand : operation.operands)
        uses[operand] += in_walk_[ref] != in_walk_[operand] || operation.kind == Kind::load ||
                                 operation.kind == Kind::index
                             ? 2
                             : 1;
      if (operation.next >= 0) ++uses[operation.next];
    }
    for (const Store& store : kernel_.stores) {
      ++uses[store.value];
      for (const Ref operand : operands_of(store.access)) uses[operand] += 2;
    }
    std::vector<int> lengths(operations_.size());
    for (const Ref ref : live_) {
      const Operation& operation = operations_[ref];
      lengths[ref] = 1;
      for (const Ref operand : operation.operands) lengths[ref] += lengths[operand];
      const Atom* atom = operation.access.offset.as_atom();
      const bool is_word = operation.kind == Kind::constant || operation.kind == Kind::inside ||
                           operation.kind == Kind::after ||
                           (operation.kind == Kind::index && atom && atom->kind == Atom::Kind::variable);
      const bool is_expression =
          operation.kind == Kind::map || operation.kind == Kind::cast || operation.kind == Kind::index;
      named_[ref] = !is_word && (!is_expression || uses[ref] > 1 || !operation.name.empty() ||
                                 lengths[ref] > kLongestExpression);
      if (named_[ref] || is_word) lengths[ref] = 0;
    }
  }

  void define(Ref ref) {
    if (done_[ref] || operations_[ref].kind == Kind::after) return;
    done_[ref] = true;
    for (const Ref operand : operations_[ref].operands) define(operand);
    if (named_[ref]) instructions_.push_back({Instruction::Kind::define, ref});
  }

  /// What these need and is not yet defined, in the order of the list.
  std::set<Ref> needed_by(std::vector<Ref> stack, bool within_walk) const {
    std::set<Ref> needed;
    while (!stack.empty()) {
      const Ref ref = stack.back();
      stack.pop_back();
      const Operation& operation = operations_[ref];
      if (done_[ref] || operation.kind == Kind::after || !needed.insert(ref).second) continue;
      stack.insert(stack.end(), operation.operands.begin(), operation.operands.end());
      if (within_walk && operation.next >= 0) stack.push_back(operation.next);
    }
    return needed;
  }

  std::vector<Ref> roots_of(std::vector<Ref> roots, const std::vector<int>& stores) const {
    for (const int s : stores) std::ranges::copy(operands_of(kernel_.stores[s]), std::back_inserter(roots));
    return roots;
  }

  /// Loads come before all else, so that they are in flight together: no compiler moves one above a store.
  /// Only the first few of those that take many registers do.
  void add_early_loads(const std::set<Ref>& needed) {
    constexpr int kMostTiles = 6;
    constexpr int kMostVectors = 4;
    constexpr int kMostNumbers = 16;
    const Tiling& tiling = kernel_.tiling;
    const Axes all =
        (tiling.rows.length > 1 ? kAlongRows : 0) | (tiling.columns.length > 1 ? kAlongColumns : 0);
    const auto add_first = [&](int most, const auto& is_wanted) {
      for (const Ref ref : needed) {
        const Operation& operation = operations_[ref];
        if (operation.kind == Kind::load && operation.walks == 0 && is_wanted(operation) && most-- > 0)
          define(ref);
      }
    };
    add_first(kMostNumbers, [](const Operation& load) {
      return (load.axes & kAlongColumns) == 0 && load.operands.empty();
    });
    add_first(kMostTiles, [&](const Operation& load) { return load.axes == all; });
    add_first(kMostVectors,
              [&](const Operation& load) { return load.axes != all && load.axes == kAlongColumns; });
  }

  void add_body(const std::vector<Ref>& carried, const std::vector<int>& stores) {
    std::vector<Ref> nexts;
    for (const Ref ref : carried) nexts.push_back(operations_[ref].next);
    add_early_loads(needed_by(roots_of(nexts, stores), false));
    for (const Ref next : nexts) define(next);
    // An input that is updated in place is written only when all have read it.
    std::vector<int> late;
    for (const int s : stores) {
      const Store& store = kernel_.stores[s];
      for (const Ref operand : operands_of(store)) define(operand);
      const auto reads_it = [&](Ref ref) {
        return operations_[ref].kind == Kind::load && operations_[ref].access.memory == store.access.memory;
      };
      if (std::ranges::any_of(live_, reads_it)) {
        late.push_back(s);
      } else {
        instructions_.push_back({Instruction::Kind::store, s});
      }
    }
    for (const int s : late) instructions_.push_back({Instruction::Kind::store, s});
    // A carried value's next one may read those that were made before it, but none that were made later.
    for (const Ref ref : carried | std::views::reverse)
      instructions_.push_back({Instruction::Kind::update, ref});
  }

  void add_walk(int walk) {
    std::vector<Ref> ends;
    for (const Ref ref : live_) {
      if (operations_[ref].kind == Kind::after && operations_[ref].walks == walk + 1)
        ends.push_back(operations_[ref].operands[0]);
    }
    std::vector<int> stores;
    for (int s = 0; s < std::ssize(kernel_.stores); ++s) {
      if (is_in_walk(kernel_.stores[s]) && walks_before(kernel_.stores[s]) == walk) stores.push_back(s);
    }
    if (ends.empty() && stores.empty()) return;

    const std::set<Ref> needed = needed_by(roots_of(ends, stores), true);
    std::vector<Ref> carried;
    for (const Ref ref : needed) {
      if (operations_[ref].kind == Kind::carried) carried.push_back(ref);
      if (!in_walk_[ref]) define(ref);
    }
    for (const Ref ref : carried) define(ref);
    instructions_.push_back({Instruction::Kind::begin_walk});
    add_body(carried, stores);
    instructions_.push_back({Instruction::Kind::end_walk});
    for (const Ref ref : needed) done_[ref] = !in_walk_[ref];
  }

  const Kernel& kernel_;
  const std::vector<Operation>& operations_;
  std::vector<Ref> live_;
  std::vector<bool> in_walk_;
  std::vector<bool> named_;
  std::vector<bool> done_;
  std::vector<Instruction> instructions_;
};

}  // namespace

std::vector<Ref> live_operations(const std::vector<Operation>& operations, const std::vector<Store>& stores) {
  std::vector<bool> is_live(operations.size());
  std::vector<Ref> stack;
  for (const Store& store : stores) std::ranges::copy(operands_of(store), std::back_inserter(stack));
  std::vector<Ref> live;
  while (!stack.empty()) {
    const Ref ref = stack.back();
    stack.pop_back();
    if (ref < 0 || is_live[ref]) continue;
    is_live[ref] = true;
    live.push_back(ref);
    std::ranges::copy(operations[ref].operands, std::back_inserter(stack));
    stack.push_back(operations[ref].next);
  }
  std::ranges::sort(live);
  return live;
}

std::vector<Access> accesses_of(const std::vector<Operation>& operations, const std::vector<Store>& stores) {
  std::vector<Access> accesses;
  for (const Ref ref : live_operations(operations, stores)) {
    if (operations[ref].kind != Kind::load) continue;
    accesses.push_back(operations[ref].access);
    accesses.back().axes = operations[ref].axes;
  }
  for (const Store& store : stores) accesses.push_back(store.access);
  return accesses;
}

std::vector<Instruction> instructions_of(const Kernel& kernel) { return Sequencer(kernel).run(); }

}  // namespace isokern::mirror
