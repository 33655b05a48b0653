#include "oracles/mirrors/schedule/fusion.hpp"

#include "oracles/mirrors/schedule/arithmetic.hpp"
#include "oracles/mirrors/schedule/widening.hpp"

namespace isokern::mirror {
namespace {

using Kind = Duty::Kind;

/// More would run out of registers.
constexpr size_t kMostDuties = 24;

Store scatter_store(const Dataflow& flow, Inliner& inliner, const Duty& duty, const Coordinates& at,
                    Axes axes) {
  const Node& node = flow.node(duty.node);
  const auto& step = std::get<step::Scatter>(node.step);
  const Index offset = inliner.indexed_offset(node, step.indexing, node.results[0], at);
  const Quantity value = convert(inliner.element(node.operands[0], at), flow.memories[duty.memory].dtype);
  return {{.memory = duty.memory, .offset = offset, .axes = axes}, value.ref, step.accumulate};
}

Store fill_store(Inliner& inliner, const Duty& duty, const Index& offset, Axes axes) {
  const Quantity value =
      duty.makes ? inliner.computed_element(duty.storage, offset) : inliner.element(duty.storage, offset);
  return {{.memory = duty.memory, .offset = offset, .axes = axes}, value.ref};
}

/// A store converts its value, so a rounding or a widening just before it is left out.
Ref before_conversion(Operations& list, Ref ref, DType stored) {
  const Operation& operation = list.items[ref];
  if (operation.kind != Operation::Kind::cast || is_floating(operation.type) != is_floating(stored))
    return ref;
  const Operation& source = list.items[operation.operands[0]];
  const bool is_redundant = operation.type == stored || source.type == stored;
  return is_redundant && is_floating(source.type) == is_floating(stored) && source.type != DType::boolean
             ? before_conversion(list, operation.operands[0], stored)
             : ref;
}

}  // namespace

Fusion::Fusion(Dataflow& flow, const Duty& first, int sms) : flow_(flow), sms_(sms) {
  const Tensor domain = domain_of(first);
  frame_ = frame_of(domain.shape());
  // A scan's terms must stay in their order.
  if (first.kind != Kind::scan) frame_ = refined(frame_, probe(first));
  reduced_ = reduced_axes(first);
  if (first.kind == Kind::reduce)
    tiling_ = tile_reduction(footprint(probe(first)), reduced_, flow.turned.contains(first.node));
  if (first.kind == Kind::scan) tiling_ = tile_scan(footprint(probe(first)), reduced_);
  everywhere_.add(domain, frame_.coordinates);
  take(first);
}

/// The tensor whose elements the duty goes through.
Tensor Fusion::domain_of(const Duty& duty) const {
  if (duty.kind != Kind::fill) return flow_.node(duty.node).operands[0];
  return {duty.storage, duty.piece ? *duty.piece : flow_.whole_layout(duty.storage)};
}

Axes Fusion::reduced_axes(const Duty& duty) const {
  if (duty.kind != Kind::reduce && duty.kind != Kind::scan) return 0;
  const Node& node = flow_.node(duty.node);
  if (duty.kind == Kind::scan) return list_.axes_of(frame_.coordinates[std::get<step::Scan>(node.step).dim]);
  return frame_.all() & ~list_.axes_of(offset_of(node.results[0].layout, frame_.coordinates));
}

Footprint Fusion::footprint(const std::vector<Access>& accesses) const {
  return {frame_.sizes, accesses, flow_.memories, sms_};
}

/// The loads of the duty alone.
std::vector<Access> Fusion::probe(const Duty& duty) const {
  Operations list;
  Inliner inliner(flow_, list);
  const Tensor domain = domain_of(duty);
  const Ref value = duty.kind == Kind::fill
                        ? fill_store(inliner, duty, offset_of(domain.layout, frame_.coordinates), 0).value
                        : inliner.element(domain, frame_.coordinates).ref;
  std::vector<Access> loads = accesses_of(list.items, {{.value = value}});
  loads.pop_back();
  return loads;
}

std::optional<Coordinates> Fusion::place(const Tensor& tensor) const {
  if (taken_.empty()) return frame_.coordinates;
  if (auto coordinates = everywhere_.coordinates_of(tensor)) return coordinates;
  return carried_over(frame_.shape, frame_.coordinates, tensor.shape());
}

bool Fusion::take(const Duty& duty) {
  try {
    const std::optional<Coordinates> at = duty.kind == Kind::fill ? std::nullopt : place(domain_of(duty));
    switch (duty.kind) {
      case Kind::fill:
        if (!take_fill(duty)) return false;
        break;
      case Kind::scatter:
        if (!at || flow_.states[flow_.states[duty.storage].start].home < 0) return false;
        stores_.push_back(scatter_store(flow_, inliner_, duty, *at, frame_.all()));
        break;
      case Kind::reduce:
        if (!at || reduced_ == 0 || !take_reduction(duty, *at)) return false;
        break;
      case Kind::scan: {
        if (has_begun()) return false;
        const Node& node = flow_.node(duty.node);
        const Index offset = offset_of(node.results[0].layout, *at);
        const Quantity sums = reducer_.scan(node, *at, {reduced_, tiling_.walked != 0});
        held_.push_back({duty.storage, offset, inliner_.provide(duty.storage, offset, sums)});
        everywhere_.add(node.results[0], *at);
      }
    }
  } catch (const Unavailable&) {
    return false;
  }
  taken_.push_back(duty);
  return true;
}

bool Fusion::take_fill(const Duty& duty) {
  const Tensor domain = domain_of(duty);
  std::optional<Coordinates> at = place(domain);
  const Axes axes = at ? frame_.all() : frame_.all() & ~reduced_;
  if (!at) at = per_result_.coordinates_of(domain);
  if (!at && results_) at = carried_over(results_->shape, results_->coordinates, domain.shape());
  if (!at) return false;
  const Index offset = offset_of(domain.layout, *at);
  const Store store = fill_store(inliner_, duty, offset, axes);
  if (flow_.memories[duty.memory].role == Role::input && !may_overwrite(duty, store)) return false;
  stores_.push_back(store);
  if (duty.makes) inliner_.provide(duty.storage, offset, {&list_, store.value});
  return true;
}

/// An input is updated in place only if no later kernel wants its old values, and if here each of them is
/// read just where it is written, by nothing that a whole row or walk shares.
bool Fusion::may_overwrite(const Duty& duty, const Store& store) const {
  std::vector<Store> all = stores_;
  all.push_back(store);
  for (const Held& held : held_) all.push_back({.value = held.value.ref});
  for (const Parts& parts : parts_) {
    for (const Quantity value : parts.values) all.push_back({.value = value.ref});
  }
  for (const Store& user : all) {
    for (const Ref ref : live_operations(list_.items, {user})) {
      const Operation& load = list_.items[ref];
      if (load.kind != Operation::Kind::load || load.access.memory != duty.memory) continue;
      const bool is_walked = tiling_.walked == tiling_.reduced && (store.access.axes & reduced_) != 0;
      const bool is_alike =
          user.access.memory < 0 ? store.access.axes == frame_.all() : user.access.axes == store.access.axes;
      if (is_walked || !is_alike || load.access.offset.key() != store.access.offset.key()) return false;
    }
  }
  std::vector<Duty> others = left();
  std::erase(others, duty);
  return !flow_.needed_by(others).contains(duty.memory);
}

bool Fusion::take_reduction(const Duty& duty, const Coordinates& at) {
  const Node& node = flow_.node(duty.node);
  const Tensor& result = node.results[0];
  const Index offset = offset_of(result.layout, at);
  const Axes kept = list_.axes_of(offset);
  if (numel(result.shape()) != footprint({}).elements_along(kept)) return false;
  if (kept == (frame_.all() & ~reduced_)) {
    if (tiling_.chunk > 0 && tiling_.walked == tiling_.reduced) {
      parts_.push_back({duty.node, offset, reducer_.part(node, at, reduced_)});
      return true;
    }
    const Quantity value = reducer_.whole(node, at, {reduced_, tiling_.walked == tiling_.reduced});
    held_.push_back({duty.storage, offset, inliner_.provide(duty.storage, offset, value)});
    per_result_.add(result, at);
    if (!results_) results_ = Frame{result.shape(), at};
    return true;
  }
  // A sum down the columns of rows that are held, as in a norm's backward pass.
  if (kept != reduced_ || !reduces_rows() || tiling_.walked == kAlongColumns) return false;
  Tiling walking = tiling_;
  if (walking.walked == 0) walk_down_rows(walking, sms_);
  if (walking.chunk == 0) return false;
  parts_.push_back({duty.node, offset, reducer_.part(node, at, frame_.all() & ~kept)});
  tiling_ = std::move(walking);
  return true;
}

std::vector<Duty> Fusion::left() const {
  std::vector<Duty> duties = flow_.pending;
  std::erase_if(duties, [&](const Duty& duty) { return contains(taken_, duty); });
  return duties;
}

/// The parts of one result lie side by side if a row was split, and else in rows of their own.
void Fusion::store_parts() {
  const int64_t count = tiling_.blocks_along(tiling_.walked);
  const bool side_by_side = tiling_.walked == kAlongColumns;
  std::map<std::pair<Ref, std::string>, int> stored;
  for (const auto& [number, offset, values] : parts_) {
    const Node& node = flow_.node(number);
    Layout layout = node.results[0].layout;
    const int64_t results = numel(layout.shape);
    const auto dim = std::ranges::mismatch(layout.shape, node.operands[0].shape()).in1 - layout.shape.begin();
    for (int64_t& stride : layout.strides) stride *= side_by_side ? count : 1;
    layout.shape[dim] = count;
    layout.strides[dim] = side_by_side ? 1 : results;
    const Index place = offset * (side_by_side ? count : 1) + variable(kPart, count) * layout.strides[dim];

    Tensors tensors;
    for (const Quantity value : values) {
      layout.dtype = value->type;
      const auto [entry, is_new] = stored.try_emplace({value.ref, place.key()}, -1);
      if (is_new) {
        entry->second = flow_.add_stored(layout, "part_" + value->name);
        stores_.push_back(
            {{.memory = flow_.states[entry->second].home, .offset = place, .axes = list_.axes_of(offset)},
             value.ref});
      }
      tensors.push_back({entry->second, layout});
    }
    finish_parts(flow_, number, tensors);
  }
}

/// The pointwise value that would save the later kernels most, if it saves more than it takes to store.
std::optional<Fusion::Held> Fusion::dearest_to_compute_again() {
  const int64_t elements = numel(frame_.shape);
  const std::set<int> needed = flow_.needed_by(flow_.pending);
  int64_t least_bytes = flow_.bytes_to_read(elements);
  std::optional<Held> dearest;
  for (const auto& [storage, offset] : everywhere_.offsets()) {
    StorageState& state = flow_.states[storage];
    const std::optional<Quantity> value = inliner_.known_element(storage, offset);
    const int64_t own_bytes = bytes_of(flow_.storage(storage).dtype, elements);
    if (!value || state.home >= 0 || state.apart || !needed.contains(storage) || 2 * own_bytes >= least_bytes)
      continue;
    state.home = 0;  // For a moment, as if it lay anywhere.
    const int64_t bytes = own_bytes + flow_.bytes_to_read(elements);
    state.home = -1;
    if (bytes >= least_bytes) continue;
    least_bytes = bytes;
    dearest = {storage, offset, *value};
  }
  return dearest;
}

void Fusion::store_what_is_dear() {
  while (const std::optional<Held> dear = dearest_to_compute_again()) {
    const DType dtype = flow_.storage(dear->storage).dtype;
    StorageState& state = flow_.states[dear->storage];
    if (is_narrow(dtype) && !state.rounded) throw Lesson({.rounded = {dear->storage}});
    state.home = flow_.add_scratch(dear->storage, dtype);
    stores_.push_back(
        {{.memory = state.home, .offset = dear->offset, .axes = frame_.all()}, dear->value.ref});
  }
}

void Fusion::store_what_is_needed() {
  const std::set<int> needed = flow_.needed_by(flow_.pending);
  for (const auto& [storage, offset, value] : held_) {
    if (flow_.states[storage].home >= 0 || !needed.contains(storage)) continue;
    const int memory = flow_.states[storage].home = flow_.add_scratch(storage, value->type);
    stores_.push_back({{.memory = memory, .offset = offset, .axes = list_.axes_of(offset)}, value.ref});
  }
}

Kernel Fusion::close() {
  for (size_t before = 0; before < taken_.size();) {
    before = taken_.size();
    for (const Duty& duty : left()) {
      if (taken_.size() < kMostDuties) take(duty);
    }
  }
  flow_.pending = left();
  store_parts();
  for (const Duty& duty : taken_) {
    const auto is_another_piece = [&](const Duty& other) {
      return other.piece && other.storage == duty.storage;
    };
    int& home = flow_.states[duty.storage].home;
    if (home < 0 && std::ranges::none_of(flow_.pending, is_another_piece)) home = duty.memory;
  }
  store_what_is_dear();
  store_what_is_needed();

  for (Store& store : stores_)
    store.value = before_conversion(list_, store.value, flow_.memories[store.access.memory].dtype);
  Kernel kernel{.operations = std::move(list_.items), .stores = std::move(stores_)};
  for (Store& store : kernel.stores) store.access.is_store = true;
  for (const Duty& duty : taken_) {
    if (duty.piece) kernel.pieces.insert(duty.memory);
  }
  Footprint whole = footprint(accesses_of(kernel.operations, kernel.stores));
  whole.operations = std::ssize(live_operations(kernel.operations, kernel.stores));
  const Duty& first = taken_.front();
  const bool may_turn =
      first.kind == Kind::reduce && first.node < flow_.given_nodes && !flow_.turned.contains(first.node);
  if (may_turn && is_better_turned(tiling_, whole)) throw Lesson({.turned = {first.node}});
  kernel.tiling = reduced_ == 0 ? tile_pointwise(whole) : completed(tiling_, whole);
  merge_axes(kernel, frame_.sizes);
  drop_needless_padding(kernel);
  widen_accesses(kernel, flow_.memories);
  kernel.kind = kind_of(kernel);
  kernel.instructions = instructions_of(kernel);
  return kernel;
}

}  // namespace isokern::mirror
