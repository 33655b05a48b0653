#include "oracles/mirrors/schedule/crowded_sums.hpp"

#include <bit>

#include "corpus/graph/steps.hpp"
#include "oracles/mirrors/schedule/operations.hpp"

namespace isokern::mirror {
namespace {

/// About what a block adds, so that the blocks which run at one time take different copies.
constexpr int64_t kTermsInTurn = 1024;

int64_t copies_for(const Graph& graph, const Node& node) {
  constexpr int64_t kFewestTerms = 1 << 15;
  constexpr int64_t kFewestTermsOfEach = 256;
  constexpr int64_t kTermsOfEachCopy = 8;
  constexpr int64_t kMostCopies = 128;
  constexpr int64_t kMostElements = 1 << 18;
  const auto* scatter = std::get_if<step::Scatter>(&node.step);
  if (!scatter || !scatter->accumulate || scatter->indexing.sizes.empty()) return 1;
  const Storage& target = graph.storages[node.results[0].storage];
  const int64_t terms = numel(node.results[0].shape());
  if (target.dtype == DType::boolean || terms < std::max(kFewestTerms, kFewestTermsOfEach * target.elements))
    return 1;
  const int64_t copies =
      std::min({kMostCopies, terms / kTermsInTurn, terms / target.elements / kTermsOfEachCopy,
                std::max<int64_t>(kMostElements / target.elements, 1)});
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(copies)));
}

void add_spread(Trace& trace, Node node, int64_t copies) {
  const int target = node.results[0].storage;
  const Storage declared = trace.graph.storages[target];
  const Layout flat = row_major(declared.dtype, {1, declared.elements});
  const DType wide = working_type(declared.dtype);

  // What the earlier nodes have written is now only what the sum starts from.
  const Tensor start = trace.allocate(flat);
  for (Node& earlier : trace.graph.nodes) {
    if (earlier.results[0].storage == target) earlier.results[0].storage = start.storage;
  }
  const size_t first = trace.graph.nodes.size();
  const auto with_number = [&](Op op, const Tensor& tensor, int64_t number) {
    return map(trace, op, {tensor, number_tensor({number})}, DType::i64, DType::i64);
  };
  const Tensor turn = with_number(Op::floor_divide, positions(node.results[0].shape()), kTermsInTurn);
  node.operands.push_back(with_number(Op::remainder, turn, copies));
  Indexing& indexing = std::get<step::Scatter>(node.step).indexing;
  indexing.sizes.push_back(copies);
  indexing.strides.push_back(declared.elements);

  const Tensor sums = copy(trace, number_tensor({int64_t{0}}), row_major(wide, {copies, declared.elements}));
  trace.graph.storages[sums.storage].name = "copies";
  node.results[0].storage = sums.storage;
  node.results[0].layout.dtype = wide;
  trace.graph.nodes.push_back(node);
  const Tensor total = reduce(trace, Reduction::sum, sums, {true, false}, wide);
  map_into(trace, {target, flat}, Op::add, {start, total}, wide);
  for (size_t added = first; added < trace.graph.nodes.size(); ++added) {
    trace.graph.nodes[added].line = node.line;
    trace.graph.nodes[added].call = node.call;
  }
}

}  // namespace

void spread_crowded_sums(Trace& trace) {
  for (Node& node : std::exchange(trace.graph.nodes, {})) {
    if (const int64_t copies = copies_for(trace.graph, node); copies > 1) {
      add_spread(trace, std::move(node), copies);
    } else {
      trace.graph.nodes.push_back(std::move(node));
    }
  }
}

}  // namespace isokern::mirror
