#include "oracles/mirrors/schedule/dataflow.hpp"

#include <ranges>

#include "corpus/support/error.hpp"
#include "corpus/support/overloaded.hpp"
#include "oracles/mirrors/schedule/crowded_sums.hpp"
#include "oracles/mirrors/schedule/layouts.hpp"
#include "oracles/mirrors/schedule/operations.hpp"

namespace isokern::mirror {
namespace {

/// Offsets are 32-bit, and a last tile may reach past the end.
constexpr int64_t kMostElements = 2'000'000'000;
constexpr int64_t kMostUnrolled = 8;
constexpr int64_t kLargestWindow = 64;

const char* uncovered_kind(const Step& step) {
  return std::visit(
      Overloaded{[](const step::Product&) { return "a matrix product"; },
                 [](const step::GroupedProduct&) { return "a matrix product"; },
                 [](const step::Sort&) { return "a long sort"; },
                 [](const step::Map& map) {
                   return map.op == Op::to_bits || map.op == Op::from_bits ? "a bit cast" : nullptr;
                 },
                 [](const step::Contraction&) { return "a convolution"; },
                 [](const step::Top&) { return "a top-k"; }, [](const step::Search&) { return "a search"; },
                 [](const step::Tridiagonal&) { return "a tridiagonal solve"; },
                 [](const auto&) -> const char* { return nullptr; }},
      step);
}

/// Whether the terms of a reduction lie in several runs with gaps between them, as a window's do in an image.
bool is_window(const Tensor& terms, const Tensor& result) {
  Layout window = terms.layout;
  window.shape = reduced_shape(terms, result);
  return !reshaped_view({0, window}, {numel(window.shape)});
}

}  // namespace

std::string describe(const Graph& graph, const Node& node) {
  const bool is_call = std::cmp_less(node.call, graph.calls.size());
  return fmt::format("line {}{}", graph.where(node.line).line,
                     is_call ? fmt::format(" ({})", graph.calls[node.call].call.name) : "");
}

bool is_unrolled(const Node& node) {
  const int64_t terms = numel(reduced_shape(node.operands[0], node.results[0]));
  return terms <= kMostUnrolled || (terms <= kLargestWindow && is_window(node.operands[0], node.results[0]));
}

std::vector<std::pair<Tensor, Tensor>> pieces_of_spread(const Node& node) {
  const auto* scatter = std::get_if<step::Scatter>(&node.step);
  if (!scatter || !scatter->indexing.sizes.empty()) return {};
  std::vector<std::pair<Tensor, Tensor>> pieces{{node.results[0], node.operands[0]}};
  for (int d = node.results[0].rank() - 1; !is_nested(pieces[0].first.layout); --d) {
    const int64_t size = node.results[0].size(d);
    if (size * std::ssize(pieces) > kLargestWindow) return {};
    for (const auto& [result, values] : std::exchange(pieces, {})) {
      for (int64_t i = 0; i < size; ++i)
        pieces.emplace_back(narrow(result, d, i, 1), narrow(values, d, i, 1));
    }
  }
  return pieces;
}

Dataflow::Dataflow(const Graph& graph, const Lessons& lessons) : trace(false), turned(lessons.turned) {
  trace.graph = graph;
  spread_crowded_sums(trace);
  for (const Buffer& buffer : graph.signature.buffers)
    memories.push_back({.name = buffer.name, .role = buffer.role});
  add_outputs();

  std::vector<bool> live(trace.graph.storages.size());
  for (const auto& [buffer, storage] : outputs_) live[storage] = true;
  std::vector<Node>& nodes = trace.graph.nodes;
  const auto is_dead = [&](const Node& node) {
    return std::ranges::none_of(node.results, [&](const Tensor& result) {
      return live[result.storage] && numel(result.shape()) > 0;
    });
  };
  const auto is_huge = [&](const Tensor& tensor) {
    return numel(tensor.shape()) > kMostElements ||
           (tensor.storage >= 0 && trace.room(tensor) > kMostElements);
  };
  for (const Node& node : nodes | std::views::reverse) {
    if (is_dead(node)) continue;
    if (const char* kind = uncovered_kind(node.step)) fail("{} at {}", kind, describe(graph, node));
    if (std::ranges::any_of(node.operands, is_quantized, &Tensor::dtype) ||
        is_quantized(node.results[0].dtype()))
      fail("a float of 8 bits or fewer, at {}", describe(graph, node));
    for (const Tensor& operand : node.operands) {
      if (operand.storage >= 0) live[operand.storage] = true;
    }
    if (std::ranges::any_of(node.operands, is_huge) || is_huge(node.results[0]))
      fail("a tensor of more than {} elements, at {}", kMostElements, describe(graph, node));
  }
  std::erase_if(nodes, is_dead);
  given_nodes = static_cast<int>(nodes.size());
  adopt_nodes(0);

  for (const auto& [buffer, storage] : outputs_) {
    states[storage].rounded = true;
    pending.push_back({Duty::Kind::fill, storage, buffer});
  }
  for (int n = 0; n < std::ssize(nodes); ++n) {
    if (std::holds_alternative<step::Scatter>(node(n).step) && pieces_of_spread(node(n)).empty())
      add_scatter(n);
  }
  for (const int number : lessons.set_apart) put_apart(number);
  for (const int number : lessons.rounded) states[number].rounded = true;
  std::ranges::stable_sort(pending, {}, [&](const Duty& duty) {
    const std::vector<int>& writers = states[duty.storage].writers;
    return writers.empty() ? -1 : writers.back();
  });
}

void Dataflow::add_outputs() {
  const Signature& signature = graph().signature;
  for (size_t i = 0; i < graph().storages.size() && storage(i).is_input; ++i) {
    memories[i].dtype = storage(i).dtype;
    memories[i].elements = storage(i).elements;
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const int buffer = signature.outputs[i].buffer;
    const int number = graph().outputs[i].storage;
    if (storage(number).is_input || storage(number).elements == 0) continue;
    outputs_[buffer] = number;
    memories[buffer].dtype = storage(number).dtype;
    memories[buffer].elements = storage(number).elements;
  }
}

void Dataflow::adopt_nodes(size_t first) {
  for (size_t number = states.size(); number < graph().storages.size(); ++number)
    states.push_back({.home = storage(number).is_input ? static_cast<int>(number) : -1});
  for (auto n = static_cast<int>(first); n < std::ssize(graph().nodes); ++n) {
    states[node(n).results[0].storage].writers.push_back(n);
    for (const Tensor& operand : node(n).operands) {
      if (operand.storage >= 0) states[operand.storage].readers.push_back(n);
    }
    const int result = node(n).results[0].storage;
    const auto* reduce = std::get_if<step::Reduce>(&node(n).step);
    // A maximum must equal one of its terms, wherever those are computed again.
    if (const int terms = reduce ? node(n).operands[0].storage : -1; terms >= 0 && reduce->picks())
      states[terms].rounded |= !reduce->picking.only_shifts;
    // What finishes a split reduction is done once, however few the parts.
    if (reduce && (first > 0 || !is_unrolled(node(n)))) {
      states[result].apart = true;
      pending.push_back({.kind = Duty::Kind::reduce, .storage = result, .node = n});
    }
    const auto* scan = std::get_if<step::Scan>(&node(n).step);
    if (scan && node(n).results[0].size(scan->dim) > 1) {
      states[result].apart = true;
      pending.push_back({.kind = Duty::Kind::scan, .storage = result, .node = n});
    }
  }
}

/// The storage that this one is a plain copy of, or else itself.
int Dataflow::original_of(int number) const {
  const std::vector<int>& writers = states[number].writers;
  if (writers.size() != 1) return number;
  const Node& copy = node(writers[0]);
  const auto* map = std::get_if<step::Map>(&copy.step);
  if (!map || map->op != Op::identity) return number;
  const Tensor& source = copy.operands[0];
  const bool is_plain = source.storage >= 0 && source.layout == copy.results[0].layout &&
                        covers_once(source.layout, storage(source.storage).elements);
  return is_plain ? original_of(source.storage) : number;
}

/// A scatter writes into memory that an earlier kernel has filled with what it starts from.
void Dataflow::add_scatter(int n) {
  const int target = node(n).results[0].storage;
  const DType dtype = storage(target).dtype;
  const bool accumulates = std::get<step::Scatter>(node(n).step).accumulate;
  if (accumulates && dtype == DType::boolean)
    fail("a scattered sum of bools, at {}", describe(graph(), node(n)));
  const int start = trace.allocate(row_major(dtype, {storage(target).elements})).storage;
  states.push_back({.writers = std::exchange(states[target].writers, {n}), .apart = true});
  std::erase(states[start].writers, n);
  states[target].apart = true;
  states[target].start = start;

  // Sums of narrow values are kept wide until they are complete.
  const DType kept = accumulates ? working_type(dtype) : dtype;
  const auto is_own_output = [&](const Duty& duty) {
    if (duty.kind != Duty::Kind::fill || original_of(duty.storage) != target || kept != dtype) return false;
    if (memories[duty.memory].role != Role::input) return memories[duty.memory].role == Role::output;
    // An input is updated where it lies if nothing else wants its old values.
    return original_of(start) == duty.memory && states[duty.memory].readers.size() == 1 &&
           node(states[start].writers[0]).operands[0].storage == duty.memory;
  };
  const auto output = std::ranges::find_if(pending, is_own_output);
  const int memory = output == pending.end() ? add_scratch(target, kept) : output->memory;
  if (output != pending.end()) pending.erase(output);
  if (memories[memory].role == Role::input) {
    states[start].home = memory;
  } else {
    pending.push_back({.storage = start, .memory = memory, .makes = true});
  }
  pending.push_back({Duty::Kind::scatter, target, memory, n});
}

int Dataflow::add_scratch(int number, DType dtype) {
  const std::string& name = storage(number).name;
  memories.push_back({name.empty() ? "work" : name, dtype, storage(number).elements});
  return static_cast<int>(memories.size()) - 1;
}

int Dataflow::add_stored(const Layout& layout, const std::string& name) {
  const int number = trace.allocate(layout).storage;
  trace.graph.storages[number].name = name;
  states.push_back({.home = add_scratch(number, layout.dtype)});
  return number;
}

void Dataflow::put_apart(int number) {
  if (std::exchange(states[number].apart, true)) return;
  states[number].rounded = true;
  const auto has_own_buffer = [&](const Duty& duty) {
    return duty.storage == number && memories[duty.memory].role == Role::output;
  };
  if (const auto output = std::ranges::find_if(pending, has_own_buffer); output != pending.end()) {
    output->makes = true;
  } else {
    pending.push_back(
        {.storage = number, .memory = add_scratch(number, storage(number).dtype), .makes = true});
  }
}

const Node* Dataflow::sole_writer(const Tensor& tensor) const {
  if (tensor.storage < 0 || states[tensor.storage].writers.size() != 1) return nullptr;
  const Node& writer = node(states[tensor.storage].writers[0]);
  return writer.results[0].layout == tensor.layout ? &writer : nullptr;
}

Layout Dataflow::whole_layout(int number) const {
  const int64_t elements = storage(number).elements;
  const std::vector<int>& writers = states[number].writers;
  std::set<int64_t, std::greater<>> strides{1};
  for (const int writer : writers | std::views::reverse) {
    const Layout& layout = node(writer).results[0].layout;
    if (covers_once(layout, elements)) return layout;
    strides.insert(layout.strides.begin(), layout.strides.end());
  }
  // The pieces of a cat() have the strides of the whole.
  Shape shape;
  int64_t room = elements;
  for (const int64_t stride : strides) {
    if (stride > 0 && room % stride == 0) shape.push_back(std::exchange(room, stride) / stride);
  }
  return row_major(storage(number).dtype, shape);
}

void Dataflow::visit_operands(const Duty& duty, const std::function<bool(int)>& enters) const {
  std::vector<int> stack{duty.storage};
  if (is_copy(duty) && !enters(duty.storage)) return;
  while (!stack.empty()) {
    const StorageState& state = states[stack.back()];
    stack.pop_back();
    if (state.start >= 0) enters(state.start);
    for (const int writer : state.writers) {
      for (const Tensor& operand : node(writer).operands) {
        if (operand.storage >= 0 && enters(operand.storage)) stack.push_back(operand.storage);
      }
    }
  }
}

bool Dataflow::is_copy(const Duty& duty) const {
  const StorageState& state = states[duty.storage];
  return duty.kind == Duty::Kind::fill && !duty.makes && (state.apart || state.home >= 0);
}

std::set<int> Dataflow::needed_by(const std::vector<Duty>& duties) const {
  std::set<int> needed;
  for (const Duty& duty : duties) {
    visit_operands(duty, [&](int number) {
      return needed.insert(number).second && states[number].home < 0 && !states[number].apart;
    });
  }
  return needed;
}

int64_t Dataflow::bytes_to_read(int64_t most_elements) const {
  int64_t bytes = 0;
  for (const int number : needed_by(pending)) {
    if (states[number].home >= 0)
      bytes += bytes_of(storage(number).dtype, std::min(storage(number).elements, most_elements));
  }
  return bytes;
}

bool Dataflow::is_ready(const Duty& duty) const {
  std::set<int> seen;
  bool waits = false;
  visit_operands(duty, [&](int number) {
    waits |= states[number].apart && states[number].home < 0;
    return !waits && states[number].home < 0 && seen.insert(number).second;
  });
  return !waits;
}

}  // namespace isokern::mirror
