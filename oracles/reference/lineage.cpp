#include "oracles/reference/lineage.hpp"

#include <cmath>

#include "corpus/graph/work.hpp"
#include "corpus/support/overloaded.hpp"
#include "oracles/reference/op_traits.hpp"

namespace isokern {
namespace {

void add_all(std::set<int>& inputs, const std::set<int>& more) { inputs.insert(more.begin(), more.end()); }

bool is_broadcast(const Tensor& view) {
  for (int d = 0; d < view.rank(); ++d) {
    if (view.size(d) > 1 && view.layout.strides[d] == 0) return true;
  }
  return false;
}

/// Goes through the nodes in order.
class Follower : public Lineages {
 public:
  explicit Follower(const Graph& graph)
      : Lineages{std::vector<Lineage>(graph.storages.size())}, graph_(graph) {
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      const int buffer = graph.signature.inputs[i].buffer;
      const bool whole = of_storages[buffer].whole && graph.inputs[i].fill.is_index();
      of_storages[buffer] = {.inputs = {buffer}, .copied = {buffer}, .written = true, .whole = whole};
    }
    for (const Node& node : graph.nodes) {
      std::visit(
          Overloaded{[&](const step::Map& map) { note_map(node, map.op); },
                     [&](const step::Reduce& reduce) { note_reduce(node, reduce); },
                     [&](const step::Top& top) { note_top(node, top.dim); },
                     [&](const step::Sort&) { note_sort(node); },
                     [&](const step::Gather&) { note_move(node).rounds_alike = true; },  // Copies of one.
                     [&](const step::Scatter& scatter) {
                       note_move(node);
                       if (scatter.accumulate) note_sum(node);
                     },
                     [&](const step::Search&) { note_pick(node, node.results[0]); },
                     [&](const step::Scan&) { note_sum(node); },
                     [&](const step::Product&) { note_sum(node); },
                     [&](const step::GroupedProduct&) { note_sum(node); },
                     [&](const step::Contraction&) { note_sum(node); },
                     [&](const step::Tridiagonal&) { note_sum(node).whole = false; }},
          node.step);
    }
  }

 private:
  bool are_whole(const Tensors& operands) const {
    return std::ranges::all_of(operands, [&](const Tensor& operand) { return is_whole(operand); });
  }

  /// What holds whatever the step is.
  Lineage& derive(const Tensor& result, const Tensors& operands) {
    Lineage& lineage = of_storages[result.storage];
    for (const Tensor& operand : operands) {
      const Lineage source = of(operand);
      add_all(lineage.inputs, source.inputs);
      add_all(lineage.thresholded, source.thresholded);
    }
    lineage.constant.reset();
    lineage.ranking = {};
    lineage.written = true;
    return lineage;
  }

  void pass_threshold(Lineage& result, const Tensors& operands, bool decides) {
    for (const Tensor& operand : operands) {
      const std::set<int> inputs = of(operand).inputs;
      add_all(result.thresholded, inputs);
      if (decides) add_all(uses.deciding, inputs);
    }
  }

  /// A float is tried at the constant itself, and a whole number also just past the bound that it sets.
  void single_out(Op op, const Tensor& operand, const Tensor& other, bool is_left) {
    const std::optional<double> constant = of(other).constant;
    const bool whole = !is_floating(operand.dtype());
    if (!constant || !std::isfinite(*constant) || (!whole && !traits_of(op).compares)) return;
    const bool bounds_below =
        op == Op::maximum || op == (is_left ? Op::lt : Op::gt) || op == (is_left ? Op::ge : Op::le);
    for (const int input : of(operand).copied) {
      std::set<double>& values = uses.singled_out[input];
      values.insert(*constant);
      if (whole && op != Op::eq && op != Op::ne) values.insert(*constant + (bounds_below ? -1 : 1));
    }
  }

  void note_map(const Node& node, Op op) {
    const OpTraits& traits = traits_of(op);
    const Tensors& operands = node.operands;
    const Tensor& result = node.results[0];
    const bool is_first_write = !of_storages[result.storage].written;
    Lineage& lineage = derive(result, operands);
    lineage.whole &= (traits.steps && !traits.gives_fractions) || (traits.keeps_whole && are_whole(operands));
    if (traits.steps || traits.clamps) pass_threshold(lineage, operands, traits.steps);
    if (traits.compares || traits.clamps) {
      single_out(op, operands[0], operands[1], true);
      single_out(op, operands[1], operands[0], false);
    }

    int varying = 0;
    for (size_t k = 0; k < operands.size(); ++k) {
      const Lineage source = of(operands[k]);
      if (traits.exact || traits.shifts)
        lineage.rounds_alike |= source.rounds_alike || (traits.shifts && repeats(operands[k], graph_));
      if (op == Op::where && k == 0) continue;
      if (traits.copies) {
        add_all(lineage.copied, source.copied);
        lineage.is_extreme |= source.is_extreme;
      }
      if (operands[k].storage < 0 || is_broadcast(operands[k])) continue;
      lineage.order_matters |= source.order_matters;
      ++varying;
    }
    lineage.order_matters |= traits.shifts && varying > 1;

    if (op != Op::identity || !is_first_write) return;
    const Lineage source = of(operands[0]);
    lineage.constant = source.constant;
    if (graph_.fills_its_storage(operands[0]) && graph_.fills_its_storage(result))
      lineage.ranking = source.ranking;
  }

  Lineage& note_sum(const Node& node) {
    const Tensor& result = node.results[0];
    Lineage& lineage = derive(result, node.operands);
    lineage.copied.clear();
    lineage.whole &= are_whole(node.operands);
    if (!is_floating(result.dtype())) return lineage;
    lineage.order_matters = true;
    if (const int64_t terms = terms_of(node, graph_); terms > uses.longest_sum) {
      uses.longest_sum = terms;
      uses.longest_sum_results = numel(result.shape());
    }
    return lineage;
  }

  /// The first operand's elements go where the others say.
  Lineage& note_move(const Node& node) {
    const Lineage moved = of(node.operands[0]);
    Lineage& lineage = derive(node.results[0], node.operands);
    add_all(lineage.copied, moved.copied);
    lineage.whole &= is_whole(node.operands[0]);
    lineage.is_extreme |= moved.is_extreme;
    lineage.order_matters |= moved.order_matters;
    return lineage;
  }

  /// The result is what was greatest among the terms, or where it was.
  Lineage& note_pick(const Node& node, const Tensor& result) {
    Lineage& lineage = derive(result, node.operands);
    lineage.whole &= are_whole(node.operands);
    lineage.is_extreme = is_floating(result.dtype());
    if (terms_of(node, graph_) > 1) pass_threshold(lineage, node.operands, !lineage.is_extreme);
    return lineage;
  }

  /// For a pick whose result matters in itself, unlike the maximum that a softmax takes off.
  void note_search_for_maxima(const Node& node) {
    constexpr int64_t kLong = 4096;
    const int64_t results = numel(node.results[0].shape());
    if (terms_of(node, graph_) < kLong || results == 0) return;
    uses.fewest_picks = uses.fewest_picks == 0 ? results : std::min(uses.fewest_picks, results);
  }

  void note_reduce(const Node& node, const step::Reduce& reduce) {
    if (!reduce.picks()) {
      note_sum(node);
      return;
    }
    note_pick(node, node.results[0]);
    if (!reduce.picking.only_shifts && node.operands[0].dtype() != DType::boolean)
      note_search_for_maxima(node);
  }

  void note_top(const Node& node, int dim) {
    const Tensor& positions = node.results[1];
    note_pick(node, node.results[0]);
    note_pick(node, positions).ranking = {positions.size(dim), positions.layout.strides[dim]};
    note_search_for_maxima(node);
  }

  void note_sort(const Node& node) {
    note_move(node);
    note_pick(node, node.results[1]);
  }

  const Graph& graph_;
};

}  // namespace

Lineage Lineages::of(const Tensor& tensor) const {
  if (tensor.storage >= 0) return of_storages[tensor.storage];
  return {.constant = tensor.storage == Tensor::kNumber ? std::optional(tensor.number) : std::nullopt};
}

bool Lineages::is_whole(const Tensor& tensor) const {
  if (tensor.storage < 0) return tensor.number == std::rint(tensor.number);
  return !is_floating(tensor.dtype()) || of_storages[tensor.storage].whole;
}

Lineages follow_lineages(const Graph& graph) {
  Follower follower(graph);
  return {std::move(follower.of_storages), std::move(follower.uses)};
}

bool repeats(const Tensor& view, const Graph& graph) {
  if (view.storage < 0) return view.storage == Tensor::kNumber;
  return view.is_repeated || is_broadcast(view) ||
         numel(view.shape()) > graph.storages[view.storage].elements;
}

}  // namespace isokern
