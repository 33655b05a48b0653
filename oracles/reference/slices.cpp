#include "oracles/reference/slices.hpp"

#include <numeric>
#include <ranges>

#include "oracles/reference/lineage.hpp"
#include "oracles/reference/slice_axis.hpp"

namespace isokern {
namespace {

using Numbers = std::set<int>;

bool has_any(const Tensors& tensors, const Numbers& storages) {
  return std::ranges::any_of(tensors,
                             [&](const Tensor& tensor) { return storages.contains(tensor.storage); });
}

void add_storages(Numbers& storages, const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.storage >= 0) storages.insert(tensor.storage);
  }
}

/// These nodes, and those that must come after one of them.
Numbers with_later(const Graph& graph, Numbers nodes) {
  Numbers written;
  for (int number = 0; number < std::ssize(graph.nodes); ++number) {
    const Node& node = graph.nodes[number];
    if (has_any(node.operands, written) || has_any(node.results, written)) nodes.insert(number);
    if (nodes.contains(number)) add_storages(written, node.results);
  }
  return nodes;
}

/// These nodes, and those that must come before one of them.
Numbers with_earlier(const Graph& graph, Numbers nodes) {
  Numbers needed;
  for (auto number = static_cast<int>(graph.nodes.size()); number-- > 0;) {
    const Node& node = graph.nodes[number];
    if (has_any(node.results, needed)) nodes.insert(number);
    if (!nodes.contains(number)) continue;
    add_storages(needed, node.operands);
    add_storages(needed, node.results);
  }
  return nodes;
}

/// The nodes that touch a storage, or the next that is as large as `least_elements`, and so on; with all that
/// lie between them, and all writers of what they write.
Numbers nodes_around(const Graph& graph, int storage, int64_t least_elements) {
  Numbers large{storage};
  Numbers nodes;
  for (size_t before = SIZE_MAX; before != nodes.size();) {
    before = nodes.size();
    const Numbers later = with_later(graph, nodes);
    const Numbers earlier = with_earlier(graph, nodes);
    Numbers written;
    for (const int number : nodes) add_storages(written, graph.nodes[number].results);
    for (int number = 0; number < std::ssize(graph.nodes); ++number) {
      const Node& node = graph.nodes[number];
      const bool lies_between = later.contains(number) && earlier.contains(number);
      if (!lies_between && !has_any(node.results, written) && !has_any(node.operands, large) &&
          !has_any(node.results, large))
        continue;
      nodes.insert(number);
      for (const Tensors* tensors : {&node.operands, &node.results}) {
        for (const Tensor& tensor : *tensors) {
          if (tensor.storage >= 0 && !graph.is_input(tensor) &&
              graph.storages[tensor.storage].elements >= least_elements)
            large.insert(tensor.storage);
        }
      }
    }
  }
  return nodes;
}

/// Writes the nodes of one slice.
class Slice {
 public:
  Slice(SlicedGraph& into, const SliceAxis& axis, int64_t first_unit, int64_t units)
      : graph_(into.graph), axis_(axis), first_unit_(first_unit), units_(units) {
    for (const auto& [storage, span] : axis.spans) {
      Storage part = graph_.storages[storage];
      part.elements = share_of(part.elements);
      parts_[storage] = static_cast<int>(graph_.storages.size());
      graph_.storages.push_back(std::move(part));
      into.origins.push_back(into.origins[storage]);
    }
  }

  Node part_of(Node node, int dim) const {
    if (auto* gather = std::get_if<step::Gather>(&node.step))
      shrink(gather->indexing.strides, node.operands[0].storage);
    if (auto* scatter = std::get_if<step::Scatter>(&node.step))
      shrink(scatter->indexing.strides, node.results[0].storage);
    for (size_t k = 0; k < node.operands.size(); ++k)
      node.operands[k] = part_of(node.operands[k], operand_dimension(node, k, dim));
    for (Tensor& result : node.results) result = part_of(result, dim);
    return node;
  }

  /// For a storage that is wanted whole afterwards.
  Node copy_into(int storage, const Node& like) const {
    const Storage& whole = graph_.storages[storage];
    const int64_t span = axis_.spans.at(storage);
    const Shape shape{whole.elements / span, share_of(span)};
    const Tensor place{storage, {whole.dtype, shape, {span, 1}, span / axis_.units * first_unit_}};
    return {step::Map{Op::identity, whole.dtype},
            {{parts_.at(storage), row_major(whole.dtype, shape)}},
            {place},
            like.line,
            like.call};
  }

 private:
  int64_t share_of(int64_t count) const { return count / axis_.units * units_; }

  /// The steps that go over whole spans get shorter with those.
  void shrink(Shape& strides, int storage) const {
    if (!parts_.contains(storage)) return;
    for (int64_t& stride : strides)
      stride = stride % axis_.spans.at(storage) == 0 ? share_of(stride) : stride;
  }

  Tensor part_of(Tensor view, int dim) const {
    view.is_repeated = repeats(view, graph_);
    if (dim < 0) return view;
    const int64_t size = view.size(dim);
    if (!parts_.contains(view.storage))
      return narrow(view, dim, size / axis_.units * first_unit_, share_of(size));
    const int64_t within = view.layout.offset % axis_.spans.at(view.storage);
    view.layout.offset = share_of(view.layout.offset - within) + within;
    view.layout.shape[dim] = share_of(size);
    shrink(view.layout.strides, view.storage);
    view.storage = parts_.at(view.storage);
    return view;
  }

  Graph& graph_;
  const SliceAxis& axis_;
  int64_t first_unit_;
  int64_t units_;
  std::map<int, int> parts_;
};

/// Puts the slices of the axis's nodes after all that they need, and before all that needs them.
void repeat_along(SlicedGraph& sliced, const SliceAxis& axis, int64_t most_elements) {
  Graph& graph = sliced.graph;
  const auto numbers = axis.dimensions | std::views::keys;
  const Numbers later = with_later(graph, {numbers.begin(), numbers.end()});
  const std::vector<Node> nodes = std::exchange(graph.nodes, {});
  Numbers wanted;
  add_storages(wanted, graph.outputs);
  std::vector<Node> after;
  for (int number = 0; number < std::ssize(nodes); ++number) {
    if (axis.dimensions.contains(number)) continue;
    (later.contains(number) ? after : graph.nodes).push_back(nodes[number]);
    add_storages(wanted, nodes[number].operands);
  }
  int64_t largest = 1;
  for (const auto& [storage, span] : axis.spans)
    largest = std::max(largest, graph.storages[storage].elements);
  const int64_t slices = cdiv(axis.units, std::max<int64_t>(most_elements / cdiv(largest, axis.units), 1));
  const int64_t each = cdiv(axis.units, slices);
  for (int64_t first = 0; first < axis.units; first += each) {
    const Slice slice(sliced, axis, first, std::min(each, axis.units - first));
    for (const auto& [number, dim] : axis.dimensions)
      graph.nodes.push_back(slice.part_of(nodes[number], dim));
    for (const auto& [storage, span] : axis.spans) {
      if (wanted.contains(storage)) graph.nodes.push_back(slice.copy_into(storage, nodes[numbers.back()]));
    }
  }
  graph.nodes.insert(graph.nodes.end(), after.begin(), after.end());
}

/// The axis that cuts a storage finest, through as many of its large neighbours as any does.
std::optional<SliceAxis> axis_through(const Graph& graph, int storage, int64_t most_elements) {
  const auto writer =
      std::ranges::find_if(graph.nodes, [&](const Node& node) { return has_any(node.results, {storage}); });
  if (writer == graph.nodes.end()) return std::nullopt;
  const int64_t elements = graph.storages[storage].elements;
  for (const int64_t least : {most_elements + 1, elements, elements + 1}) {
    const Numbers nodes = nodes_around(graph, storage, least);
    std::optional<SliceAxis> finest;
    for (int dim = 0; dim < writer->results[0].rank(); ++dim) {
      std::optional<SliceAxis> axis =
          follow_axis(graph, nodes, static_cast<int>(writer - graph.nodes.begin()), dim);
      if (axis && (!finest || axis->units > finest->units)) finest = std::move(axis);
    }
    if (finest) return finest;
  }
  return std::nullopt;
}

}  // namespace

SlicedGraph in_slices(const Graph& graph, int64_t most_elements) {
  SlicedGraph sliced{graph, std::vector<int>(graph.storages.size())};
  std::iota(sliced.origins.begin(), sliced.origins.end(), 0);
  std::vector<int> by_size = sliced.origins;
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](int storage) { return graph.storages[storage].elements; });
  Numbers done;
  add_storages(done, graph.outputs);
  for (const int storage : by_size) {
    if (graph.storages[storage].elements <= most_elements) break;
    const std::optional<SliceAxis> axis =
        done.contains(storage) ? std::nullopt : axis_through(sliced.graph, storage, most_elements);
    if (!axis) continue;
    for (const auto& [written, span] : axis->spans) done.insert(written);
    repeat_along(sliced, *axis, most_elements);
  }
  return sliced;
}

}  // namespace isokern
