#include "oracles/reference/slice_axis.hpp"

#include <numeric>

#include "corpus/support/overloaded.hpp"

namespace isokern {
namespace {

/// Whether the parts of a node's result along this dimension can be computed apart.
bool is_independent_along(const Node& node, int dim) {
  const Tensor& result = node.results[0];
  if (result.size(dim) < 2 || result.layout.strides[dim] == 0) return false;
  return std::visit(Overloaded{[&](const step::Scan& scan) { return dim != scan.dim; },
                               [&](const step::Top& top) { return dim != top.dim; },
                               [&](const step::Sort& sort) { return dim != sort.dim; },
                               [&](const step::Tridiagonal&) { return dim != result.rank() - 1; },
                               [](const auto&) { return true; }},
                    node.step);
}

/// The dimensions that a gather or a scatter indexes, if this is the tensor that has them.
const Indexing* indexing_of(const Node& node, const Tensor& tensor) {
  if (const auto* gather = std::get_if<step::Gather>(&node.step); gather && &tensor == node.operands.data())
    return &gather->indexing;
  const auto* scatter = std::get_if<step::Scatter>(&node.step);
  return scatter && &tensor == node.results.data() ? &scatter->indexing : nullptr;
}

/// Whether each index along the dimension has memory of its own: all else moves within its step, or by whole
/// spans.
bool keeps_apart(const Tensor& view, int dim, const Indexing* indexing) {
  const int64_t step = view.layout.strides[dim];
  const int64_t span = step * view.size(dim);
  if (span == 0) return false;
  int64_t reach = view.layout.offset % span;
  for (int d = 0; d < view.rank(); ++d) {
    if (d != dim && view.layout.strides[d] % span != 0) reach += (view.size(d) - 1) * view.layout.strides[d];
  }
  for (size_t k = 0; indexing && k < indexing->sizes.size(); ++k) {
    if (indexing->strides[k] % span != 0) reach += (indexing->sizes[k] - 1) * indexing->strides[k];
  }
  return reach < step;
}

class Follower {
 public:
  Follower(const Graph& graph, const std::set<int>& nodes) : graph_(graph), nodes_(nodes) {
    for (const int number : nodes) {
      for (const Tensor& result : graph.nodes[number].results) written_.insert(result.storage);
    }
  }

  std::optional<SliceAxis> follow(int first, int dim) {
    if (!adopt(first, dim)) return std::nullopt;
    for (size_t before = 0; before < axis_.dimensions.size();) {
      before = axis_.dimensions.size();
      for (const int number : nodes_) {
        if (axis_.dimensions.contains(number)) continue;
        const std::optional<int> own = dimension_at_known_span(graph_.nodes[number]);
        if (own && !adopt(number, *own)) return std::nullopt;
      }
    }
    return axis_.dimensions.size() == nodes_.size() && axis_.units > 1 ? std::optional(axis_) : std::nullopt;
  }

 private:
  bool has_known_span(const Tensor& view, int dim) const {
    const auto known = axis_.spans.find(view.storage);
    return dim >= 0 && known != axis_.spans.end() && view.size(dim) > 1 &&
           view.size(dim) * view.layout.strides[dim] == known->second;
  }

  std::optional<int> dimension_at_known_span(const Node& node) const {
    for (int dim = 0; dim < node.results[0].rank(); ++dim) {
      if (node.results[0].size(dim) < 2) continue;
      for (const Tensor& result : node.results) {
        if (has_known_span(result, dim)) return dim;
      }
      for (size_t k = 0; k < node.operands.size(); ++k) {
        if (has_known_span(node.operands[k], operand_dimension(node, k, dim))) return dim;
      }
    }
    return std::nullopt;
  }

  /// A tensor that the nodes write themselves is never whole, so every view of it must lie along the axis.
  bool agrees(const Node& node, const Tensor& view, int dim) {
    if (!written_.contains(view.storage)) return true;
    if (dim < 0 || !keeps_apart(view, dim, indexing_of(node, view))) return false;
    const int64_t span = view.size(dim) * view.layout.strides[dim];
    return graph_.storages[view.storage].elements % span == 0 &&
           axis_.spans.try_emplace(view.storage, span).first->second == span;
  }

  bool adopt(int number, int dim) {
    const Node& node = graph_.nodes[number];
    if (!is_independent_along(node, dim)) return false;
    axis_.dimensions[number] = dim;
    axis_.units = std::gcd(axis_.units, node.results[0].size(dim));
    for (size_t k = 0; k < node.operands.size(); ++k) {
      if (!agrees(node, node.operands[k], operand_dimension(node, k, dim))) return false;
    }
    return std::ranges::all_of(node.results, [&](const Tensor& result) { return agrees(node, result, dim); });
  }

  const Graph& graph_;
  const std::set<int>& nodes_;
  std::set<int> written_;
  SliceAxis axis_;
};

}  // namespace

int operand_dimension(const Node& node, size_t operand, int dim) {
  const Tensor& tensor = node.operands[operand];
  const int from_end = node.results[0].rank() - dim;
  const int own = std::visit(
      Overloaded{[&](const step::Product&) {
                   return from_end == 1 + static_cast<int>(operand) ? -1 : tensor.rank() - from_end;
                 },
                 [&](const step::GroupedProduct&) {
                   return operand == 1 ? (dim == 1 ? 2 : -1) : (dim == 0 ? 0 : -1);
                 },
                 [&](const step::Contraction& sum) { return tensor.rank() - sum.dims - from_end; },
                 [&](const step::Search&) { return operand == 1 ? dim : -1; },
                 [&](const auto&) { return dim; }},
      node.step);
  return own >= 0 && tensor.size(own) > 1 ? own : -1;
}

std::optional<SliceAxis> follow_axis(const Graph& graph, const std::set<int>& nodes, int node, int dim) {
  return Follower(graph, nodes).follow(node, dim);
}

}  // namespace isokern
