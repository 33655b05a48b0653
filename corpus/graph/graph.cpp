#include "corpus/graph/graph.hpp"

#include <utility>

#include "corpus/graph/operators/operators.hpp"
#include "corpus/pattern/listed_fills.hpp"

namespace isokern {
namespace {

/// Gives each of the pattern's storages a buffer in the signature, and a storage of the same number.
Bindings declare_inputs(Trace& trace) {
  Graph& graph = trace.graph;
  Names storages;
  Bindings names;
  for (const Input& input : graph.inputs) {
    const auto buffer = static_cast<int>(std::ranges::find(storages, input.storage) - storages.begin());
    if (std::cmp_equal(buffer, storages.size())) {
      storages.push_back(input.storage);
      graph.signature.buffers.push_back({input.name, Role::input});
      graph.storages.push_back({.dtype = input.layout.dtype, .is_input = true});
    }
    Storage& storage = graph.storages[buffer];
    storage.elements = std::max(storage.elements, extent(input.layout));
    graph.signature.buffers[buffer].bytes = bytes_of(input.layout.dtype, storage.elements);
    graph.signature.inputs.push_back({input.name, buffer, input.layout});
    names[input.name] = trace.hold(Tensor{buffer, input.layout});
  }
  return names;
}

void name_storages(const Names& targets, const NameScope& scope, Trace& trace) {
  for (const std::string& target : targets) {
    const auto found = scope.names.find(target);
    if (found == scope.names.end() || !found->second.is<Handle>()) continue;
    const int storage = trace.latest(trace.tensor(found->second)).storage;
    if (storage >= 0 && trace.graph.storages[storage].name.empty())
      trace.graph.storages[storage].name = target;
  }
}

const Value& find_output(const std::string& name, const NameScope& scope) {
  const auto found = scope.names.find(name);
  if (found == scope.names.end()) {
    Names known;
    for (const auto& entry : scope.names) known.push_back(entry.first);
    fail("the reference never sets the output '{}'{}", name, suggestion(name, known));
  }
  if (!found->second.is<Handle>()) fail("the output '{}' is {}, not a tensor", name, found->second.text());
  return found->second;
}

/// Outputs that are views of one tensor share a buffer; a view of an input lies in that input's.
void declare_output(const std::string& name, const Tensor& tensor, Trace& trace,
                    std::map<int, int>& buffer_of_storage) {
  Signature& signature = trace.graph.signature;
  in_whole_bytes(tensor.layout);
  int buffer = tensor.storage;
  if (!trace.graph.is_input(tensor)) {
    const auto [entry, is_new] = buffer_of_storage.emplace(tensor.storage, signature.buffers.size());
    if (is_new)
      signature.buffers.push_back({name, Role::output, bytes_of(tensor.dtype(), trace.room(tensor))});
    buffer = entry->second;
  }
  const View* input = find_named(signature.inputs, name);
  if (input && (input->buffer != buffer || input->layout != tensor.layout)) {
    fail("the output '{}' has an input's name; rename it, or update the input with copy_()", name);
  }
  trace.graph.outputs.push_back(trace.latest(tensor));
  signature.outputs.push_back({name, buffer, tensor.layout});
}

void declare_outputs(const Pattern& pattern, const NameScope& scope, Trace& trace) {
  Graph& graph = trace.graph;
  std::map<int, int> buffer_of_storage;
  for (const std::string& name : pattern.outputs) {
    const Value& output = graph.returned.emplace_back(find_output(name, scope));
    declare_output(name, trace.tensor(output), trace, buffer_of_storage);
  }
  for (const View& input : graph.signature.inputs) {
    const Tensor tensor{input.buffer, input.layout};
    if (graph.is_input(trace.latest(tensor))) continue;
    graph.signature.buffers[input.buffer].updated = true;
    if (!contains(pattern.outputs, input.name)) declare_output(input.name, tensor, trace, buffer_of_storage);
  }
  if (graph.outputs.empty()) fail("the pattern has no output");
}

std::optional<int64_t> stated_count(const std::optional<Formula>& stated, const char* unit,
                                    const Graph& graph) {
  if (!stated) return std::nullopt;
  return at_point(stated->where, graph.point, [&] {
    const int64_t count = evaluate(stated->expr, bytes_scope(graph.inputs, graph.point)).as_int();
    if (count < 0) fail("{} is no number of {}", count, unit);
    return count;
  });
}

}  // namespace

Graph trace_graph(const Pattern& pattern, const Point& point, std::map<std::string, Tensor>* named) {
  Trace trace(pattern.tf32);
  Graph& graph = trace.graph;
  graph = {.pattern = pattern.name, .point = point, .inputs = resolve_inputs(pattern, point)};
  Bindings names = declare_inputs(trace);
  names.insert(point.values.begin(), point.values.end());

  NameScope scope = operator_scope(trace, std::move(names));
  const auto tell = [&](const std::string& name, const Value& value) {
    if (named && value.is<Handle>()) (*named)[name] = trace.tensor(value);
  };
  for (const Statement& statement : pattern.reference) {
    graph.file_lines.push_back(statement.where.line);
    at_point(statement.where, point, [&] {
      if (statement.targets.empty() && statement.value.name != "copy_")
        fail("this line has no effect; assign its value to a name");
      assign(statement.targets, evaluate(statement.value, scope), scope);
      name_storages(statement.targets, scope, trace);
    });
    // At once, so that a trace that fails still tells how far it came.
    for (const std::string& name : statement.targets) tell(name, scope.names.at(name));
  }
  at_point(pattern.outputs_where, point, [&] { declare_outputs(pattern, scope, trace); });
  graph.bytes_read = stated_count(pattern.bytes_read, "bytes", graph);
  graph.bytes_written = stated_count(pattern.bytes_written, "bytes", graph);
  graph.flops = stated_count(pattern.flops, "operations", graph);

  for (const auto& [name, value] : scope.names) tell(name, value);
  return std::move(graph);
}

}  // namespace isokern
