#include "corpus/convert/traced_sample.hpp"

#include "corpus/graph/work.hpp"

#include <utility>

#include "corpus/language/evaluate.hpp"

namespace isokern {
namespace {

bool is_zero(const FxRegion& region, const Expr& expr) {
  const Statement* line = expr.kind == Expr::Kind::name ? region.definition(expr.name) : nullptr;
  if (!line) return expr.literal.is_number() && expr.literal.as_float() == 0;
  const Expr& call = line->value;
  if (call.name == "full") return is_zero(region, call.operands.at(1));
  return (call.name == "scalar_tensor" || only_moves(call.name)) && is_zero(region, call.operands.at(0));
}

/// Follows indices back to the inputs that they come from, through casts, views, choices and clamps.
void add_sources(const FxRegion& region, const Expr& indices, Lookup& lookup) {
  static const Names kClamps{"clamp", "clamp_min", "clamp_max"};
  if (is_zero(region, indices)) return;  // A loss replaces the labels that it ignores by 0.
  const Statement* line = indices.kind == Expr::Kind::name ? region.definition(indices.name) : nullptr;
  if (!line) {
    lookup.computed |= indices.kind != Expr::Kind::name;
    if (indices.kind == Expr::Kind::name) lookup.inputs.push_back(indices.name);
    return;
  }
  const Expr& call = line->value;
  const auto follow = [&](std::initializer_list<size_t> operands) {
    for (const size_t k : operands) add_sources(region, call.operands.at(k), lookup);
  };
  if (only_moves(call.name)) return follow({0});
  if (call.name == "where") return follow({1, 2});
  lookup.computed = true;
  if (call.name == "masked_fill" || contains(kClamps, call.name)) follow({0});
  if (call.name == "maximum" || call.name == "minimum") follow({0, 1});
}

/// The length of the iota that this is a view of; 0 if it is anything else.
int64_t iota_length(const FxRegion& region, const Expr& expr, const TracedTensors& traced) {
  const Statement* line = expr.kind == Expr::Kind::name ? region.definition(expr.name) : nullptr;
  if (!line) return 0;
  if (line->value.name == "iota") return numel(traced.named.at(expr.name).shape());
  return only_moves(line->value.name) ? iota_length(region, line->value.operands.at(0), traced) : 0;
}

/// Indices that are compared with every position, as the gradient of a loss does in place of a scatter.
std::vector<Lookup> one_hot_lookups(const FxRegion& region, const TracedTensors& traced) {
  std::vector<Lookup> lookups;
  for (const Statement& line : region.lines) {
    for (size_t k = 0; k < 2 && line.value.name == "eq"; ++k) {
      const int64_t length = iota_length(region, line.value.operands.at(k), traced);
      if (length > 0)
        add_sources(region, line.value.operands.at(1 - k), lookups.emplace_back(Lookup{length}));
    }
  }
  return lookups;
}

/// The dimensions of its first argument that a call indexes, each with its indices.
std::map<int, const Expr*> indexed_dimensions(const Expr& call, int rank) {
  static const std::map<std::string, size_t> kListAt{
      {"index", 1}, {"_unsafe_index", 1}, {"index_put", 1}, {"_unsafe_masked_index_put_accumulate", 2}};
  static const Names kAlongOne{"gather", "scatter", "scatter_add", "index_select", "index_add", "index_copy"};
  std::map<int, const Expr*> indexed;
  if (call.name == "embedding") {
    indexed[0] = &call.operands.at(1);
  } else if (contains(kAlongOne, call.name)) {
    indexed[dimension_index(evaluate(call.operands.at(1), {}).as_int(), rank)] = &call.operands.at(2);
  } else if (kListAt.contains(call.name)) {
    int dim = 0;
    for (const Expr& indices : call.operands.at(kListAt.at(call.name)).operands) {
      if (indices.kind == Expr::Kind::name) indexed[dim] = &indices;
      ++dim;
    }
  }
  return indexed;
}

void collect_tensors(const Expr& expr, const TracedTensors& traced, std::vector<const Tensor*>& found) {
  if (const Tensor* tensor = tensor_of(&expr, traced)) found.push_back(tensor);
  for (const Expr& operand : expr.operands) collect_tensors(operand, traced, found);
}

std::string annotation_of(const Layout& layout) {
  return std::string(layout.dtype == DType::boolean ? "b8" : name_of(layout.dtype)) +
         shape_text(layout.shape);
}

Graph graph_of(const FxRegion& region, const Sample& sample, std::map<std::string, Tensor>& named) {
  Pattern pattern{.reference = region.lines, .outputs = region.outputs, .outputs_where = {region.file}};
  const auto fixed = [&](Value value) { return Formula{{.literal = std::move(value)}, sample.where}; };
  for (const auto& given : sample.tensors) {
    const Layout& layout = given.layout;
    pattern.inputs.push_back({given.name, sample.where, fixed({layout.dtype}), fixed(make_list(layout.shape)),
                              fixed(make_list(layout.strides)), fixed({layout.offset}), std::nullopt,
                              given.storage});
  }
  return trace_graph(pattern, {sample.name, sample.where, false, sample.values}, &named);
}

}  // namespace

std::map<std::string, Tensor> trace_as_far_as_possible(const FxRegion& region, const Sample& sample) {
  std::map<std::string, Tensor> named;
  try {
    graph_of(region, sample, named);
  } catch (const Error&) {
    return named;
  }
  return named;
}

TracedTensors trace_sample(const FxRegion& region, const Sample& sample) {
  TracedTensors traced;
  const Graph graph = graph_of(region, sample, traced.named);
  traced.storages_read = buffers_read(graph);
  traced.bytes_read = total_bytes(reads_of(graph));
  for (const Storage& storage : graph.storages) traced.largest = std::max(traced.largest, storage.elements);
  for (const Node& node : graph.nodes) {
    if (std::holds_alternative<step::Reduce>(node.step))
      traced.reduced.push_back(reduced_shape(node.operands[0], node.results[0]));
  }
  return traced;
}

const Tensor* tensor_of(const Expr* argument, const TracedTensors& traced) {
  if (!argument || argument->kind != Expr::Kind::name) return nullptr;
  const auto found = traced.named.find(argument->name);
  return found == traced.named.end() ? nullptr : &found->second;
}

std::vector<Lookup> lookups_of(const FxRegion& region, const TracedTensors& traced) {
  std::vector<Lookup> lookups;
  for (const Statement& line : region.lines) {
    const Tensor* table = tensor_of(argument_of(line.value, 0), traced);
    if (!table) continue;
    for (const auto& [dim, indices] : indexed_dimensions(line.value, table->rank()))
      add_sources(region, *indices, lookups.emplace_back(Lookup{table->size(dim)}));
  }
  return lookups;
}

void fit_index_fills(const FxRegion& region, const TracedTensors& traced, Sample& sample) {
  const std::vector<Lookup> lookups = lookups_of(region, traced);
  const std::vector<Lookup> one_hot = one_hot_lookups(region, traced);
  for (Given& given : sample.tensors) {
    if (given.fill != "index") continue;
    const bool has_no_range = std::exchange(given.spans_table, false);
    int64_t range = has_no_range ? INT64_MAX : given.fill_arguments[0].as_int();
    for (const Lookup& lookup : lookups) {
      // A stated range that passes through a clamp may well be meant to reach past the table.
      if (contains(lookup.inputs, given.name) && (has_no_range || !lookup.computed))
        range = std::min(range, lookup.size);
    }
    for (const Lookup& lookup : one_hot) {
      if (contains(lookup.inputs, given.name) && has_no_range) range = std::min(range, lookup.size);
    }
    if (range != INT64_MAX) given.fill_arguments[0] = {range};
  }
}

int64_t least_bytes_read(const FxRegion& region, const TracedTensors& traced) {
  static const Names kGathers{"embedding", "gather", "index", "_unsafe_index", "index_select"};
  static const Names kSplits{"split", "split_with_sizes", "unbind", "chunk"};
  std::map<int, int64_t> whole;
  std::map<int, int64_t> touched;
  for (const std::string& name : region.parameters) {
    if (!traced.named.contains(name)) continue;
    const int storage = traced.named.at(name).storage;
    const Layout& layout = traced.named.at(name).layout;
    whole[storage] += bytes_of(layout.dtype, distinct_elements(layout));
  }
  std::vector<std::pair<int, Layout>> counted_views;
  for (const Statement& line : region.lines) {
    if (contains(kSplits, line.value.name)) continue;
    const auto result = traced.named.find(line.targets[0]);
    std::vector<const Tensor*> operands;
    collect_tensors(line.value, traced, operands);
    for (const Tensor* operand : operands) {
      const bool is_viewed = result != traced.named.end() && result->second.storage == operand->storage;
      const std::pair view(operand->storage, operand->layout);
      if (!whole.contains(operand->storage) || is_viewed || contains(counted_views, view)) continue;
      int64_t elements = distinct_elements(operand->layout);
      if (contains(kGathers, line.value.name) && operand == operands[0]) {
        elements = std::min(elements, numel(result->second.shape()));
      } else {
        counted_views.push_back(view);
      }
      touched[operand->storage] += bytes_of(operand->dtype(), elements);
    }
  }
  int64_t unread = 0;
  for (const auto& [storage, bytes] : whole) {
    if (traced.storages_read.contains(storage) && touched[storage] > 0)
      unread += std::max<int64_t>(bytes - touched[storage], 0);
  }
  return std::max<int64_t>(traced.bytes_read - unread, 0);
}

std::optional<std::string> first_disagreement(const FxRegion& region, const TracedTensors& traced,
                                              bool inputs_only) {
  Names names = region.parameters;
  for (const Statement& line : inputs_only ? std::vector<Statement>{} : region.lines)
    names.push_back(line.targets[0]);
  for (const std::string& name : names) {
    if (!region.annotations.contains(name) || !traced.named.contains(name)) continue;
    const std::string ours = annotation_of(traced.named.at(name).layout);
    if (!region.annotations.at(name).starts_with(ours))
      return fmt::format("PyTorch made '{}' {}, but the reference makes it {}", name,
                         region.annotations.at(name), ours);
  }
  return std::nullopt;
}

}  // namespace isokern
