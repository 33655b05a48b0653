#include "oracles/mirrors/schedule/inlining.hpp"

#include <ranges>

#include "corpus/support/error.hpp"
#include "oracles/mirrors/schedule/arithmetic.hpp"
#include "oracles/mirrors/schedule/integers.hpp"
#include "oracles/mirrors/schedule/reductions.hpp"

namespace isokern::mirror {
namespace {

Guard both(Guard first, const Guard& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Without the conditions that have no bearing on an address. A channel's scale is then loaded once for all
/// the places of a window.
Guard needed_part(const Operations& list, Guard guard, const Index& offset) {
  Axes bearing = list.axes_of(offset);
  const auto bears = [&](const Condition& condition) {
    const Axes own = list.axes_of(condition.index);
    return own == 0 || (own & bearing) != 0;
  };
  for (size_t round = 0; round < guard.size(); ++round) {
    for (const Condition& condition : guard) bearing |= bears(condition) ? list.axes_of(condition.index) : 0;
  }
  std::erase_if(guard, std::not_fn(bears));
  return guard;
}

}  // namespace

Quantity Inliner::element(const Tensor& tensor, const Coordinates& at, const Guard& guard) {
  if (tensor.storage == Tensor::kNumber)
    return list_.constant(is_floating(tensor.dtype()) ? DType::f64 : tensor.dtype(), tensor.number);
  const Index offset = offset_of(tensor.layout, at);
  if (tensor.storage == Tensor::kPosition) return list_.index(offset + static_cast<int64_t>(tensor.number));
  return element(tensor.storage, offset, guard);
}

Quantity Inliner::element(int storage, const Index& offset, const Guard& guard) {
  const std::string place = offset.key();
  for (const std::string& key : {place, place + key_of(guard)}) {
    if (const auto found = known_.find({storage, key}); found != known_.end()) return found->second;
  }
  const StorageState& state = flow_.states[storage];
  if (state.home < 0 && state.apart) throw Unavailable();
  Quantity value;
  if (state.home >= 0) {
    const Memory& memory = flow_.memories[state.home];
    value = as_read(
        storage,
        list_.load({state.home, offset, needed_part(list_, guard, offset)}, memory.dtype).named(memory.name));
  } else {
    value = computed_element(storage, offset, guard);
  }
  return known_[{storage, place + key_of(guard)}] = value;
}

std::optional<Quantity> Inliner::known_element(int storage, const Index& offset) const {
  const auto found = known_.find({storage, offset.key()});
  return found == known_.end() ? std::nullopt : std::optional(found->second);
}

Quantity Inliner::as_read(int storage, Quantity value) {
  const Storage& declared = flow_.storage(storage);
  return (flow_.states[storage].rounded ? rounded(value, declared.dtype) : value).named(declared.name);
}

Quantity Inliner::provide(int storage, const Index& offset, Quantity value) {
  return known_[{storage, offset.key()}] = as_read(storage, value);
}

/// A window over windows multiplies the work. The outermost storage that is needed several times is the one
/// to put in memory: that leaves each kernel one of the windows.
void Inliner::count_computation(int storage) {
  constexpr int kSeveral = 4;
  constexpr int kTooMany = 72;
  if (++computations_[storage] <= kTooMany) return;
  const auto outer = std::ranges::find_if(under_way_, [&](int number) {
    return computations_[number] >= kSeveral && !flow_.states[number].apart;
  });
  if (outer != under_way_.end()) throw Lesson({.set_apart = {*outer}});
}

Quantity Inliner::computed_element(int storage, const Index& offset, const Guard& guard) {
  const Storage& declared = flow_.storage(storage);
  under_way_.push_back(storage);
  const std::shared_ptr<void> on_exit(nullptr, [&](void*) { under_way_.pop_back(); });
  count_computation(storage);

  // Later writers cover earlier ones, and one that surely has the element hides all before it.
  struct Layer {
    Quantity value;
    Guard guard;
    bool adds = false;
  };
  std::vector<Layer> layers;
  for (const int writer : flow_.states[storage].writers | std::views::reverse) {
    const Node& node = flow_.node(writer);
    if (std::holds_alternative<step::Scatter>(node.step)) {
      for (const auto& [target, values] : pieces_of_spread(node)) {
        if (const auto found = locate(target.layout, offset, declared.elements))
          layers.push_back(
              {element(values, found->coordinates, both(guard, found->guard)), found->guard, true});
      }
      continue;
    }
    const Layout& layout = node.results[0].layout;
    if (!is_nested(layout)) fail("a write to elements that interleave, at {}", describe(flow_.graph(), node));
    const std::optional<Found> found = locate(layout, offset, declared.elements);
    if (!found) continue;
    layers.push_back({result_of(node, found->coordinates, both(guard, found->guard)), found->guard});
    if (found->guard.empty()) break;
  }

  std::optional<Quantity> value;
  for (const auto& [own, condition, adds] : layers | std::views::reverse) {
    const DType dtype = declared.dtype;
    const Quantity top = adds && value ? compute(Op::add, {*value, own}, dtype, dtype) : own;
    value = value ? compute(Op::where, {holds(condition), top, *value}, dtype, dtype) : top;
  }
  return as_read(storage, value ? *value : list_.constant(working_type(declared.dtype), 0));
}

Quantity Inliner::holds(const Guard& guard) {
  Quantity all = list_.constant(DType::boolean, 1);
  for (const auto& [index, at_least, bound] : guard)
    all = all & apply(at_least ? Op::ge : Op::lt, list_.index(index), list_.index({bound}));
  return all;
}

Index Inliner::indexed_offset(const Node& node, const Indexing& indexing, const Tensor& indexed,
                              const Coordinates& at, const Guard& guard) {
  Index offset = offset_of(indexed.layout, at);
  for (size_t k = 0; k < indexing.sizes.size(); ++k) {
    const Quantity index = element(node.operands[k + 1], at, guard);
    offset = offset + as_coordinate(index, indexing.sizes[k], indexing.wraps) * indexing.strides[k];
  }
  return recombined(std::move(offset));
}

Quantity Inliner::result_of(const Node& node, const Coordinates& at, const Guard& guard) {
  const DType dtype = node.results[0].dtype();
  if (std::holds_alternative<step::Reduce>(node.step)) return unrolled(node, at, guard);
  if (const auto* gather = std::get_if<step::Gather>(&node.step)) {
    const Tensor& source = node.operands[0];
    return element(source.storage, indexed_offset(node, gather->indexing, source, at, guard), guard);
  }
  // What is left but a map is a scan of one element.
  const auto* found = std::get_if<step::Map>(&node.step);
  const step::Map map = found ? *found : step::Map{};
  if (map.op == Op::unspecified) return list_.constant(working_type(dtype), 0);
  std::vector<Quantity> operands;
  // A seed can be read wherever the guard fails too, and so stays one number for the whole tile.
  const Guard needed = draws(map.op) ? Guard{} : guard;
  for (const Tensor& operand : node.operands) operands.push_back(element(operand, at, needed));
  try {
    return compute(map.op, operands, map.common, dtype);
  } catch (const Error& error) {
    fail("{}, at {}", error.what(), describe(flow_.graph(), node));
  }
}

Quantity Inliner::unrolled(const Node& node, const Coordinates& at, const Guard& guard) {
  const Tensor& source = node.operands[0];
  const Shape sizes = reduced_shape(source, node.results[0]);
  std::vector<Quantity> terms;
  Coordinates own = at;
  for (int64_t term = 0; term < numel(sizes); ++term) {
    int64_t rest = term;
    for (int d = source.rank() - 1; d >= 0; rest /= sizes[d--]) {
      if (sizes[d] > 1) own[d] = {rest % sizes[d]};
    }
    terms.push_back(element(source, own, guard));
  }
  return reduce_in_turn(list_, std::get<step::Reduce>(node.step), terms, node.results[0].dtype());
}

}  // namespace isokern::mirror
