// The nodes that take each element by itself, or move it, or fold many into one.
#include <numeric>

#include "oracles/reference/lowering.hpp"
#include "oracles/reference/op_traits.hpp"

namespace isokern {
namespace {

using oracle::Pass;

/// The rounding that an operand may have met on its way into an operator that works in `common`.
std::optional<DType> rounding_of(const Lowering& to, const Tensor& operand, Op op, DType common) {
  // Rounding commutes with an exact operator, so it can stay pending, and is counted only once.
  const bool stays_pending = traits_of(op).exact && is_narrow(common);
  if (stays_pending && operand.dtype() == common) return std::nullopt;
  if (const std::optional<DType> pending = to.pending_rounding(operand)) return pending;
  if (stays_pending || !is_floating(common) || is_quantized(common) || common == DType::f64)
    return std::nullopt;
  if (operand.storage == Tensor::kNumber) return traits_of(op).narrows_numbers ? common : DType::f32;
  const bool widens = is_floating(operand.dtype()) && info(operand.dtype()).bits < info(common).bits;
  return operand.dtype() == common || widens ? std::nullopt : std::optional(common);
}

/// Tells a kernel which of an operand's errors are independent from one element of the view to the next.
void note_independence(const Lowering& to, oracle::Operand& operand, const Tensor& view) {
  const bool narrows = operand.rounds && is_narrow(operand.rounding);
  operand.read_once = !repeats(view, to.graph);
  operand.rounds_apart = operand.read_once && narrows && !to.lineages.of(view).rounds_alike;
}

const char* kernel_for(const Lowering& to, Op op, DType type) {
  static const std::map<Op, const char*> kOwnKernels{{Op::identity, "isokern_move"},
                                                     {Op::where, "isokern_choose"},
                                                     {Op::add, "isokern_add"},
                                                     {Op::sub, "isokern_subtract"},
                                                     {Op::mul, "isokern_multiply"}};
  const bool works_in_f32 = is_floating(type) && type != DType::f64;
  const bool has_own = to.keeping == Keeping::cells && works_in_f32 && kOwnKernels.contains(op);
  return has_own ? kOwnKernels.at(op) : "isokern_map";
}

/// Launches one pass over the terms, and folds its partials until each output has one. Returns their buffer.
int reduce_pass(Lowering& to, Packed<oracle::ReduceArgs> args, Pass pass, int first_pass) {
  constexpr int64_t kFanIn = 32;
  const int64_t outputs = args->outputs.count;
  const auto add_partials = [&](int64_t parts) {
    return to.add_buffer(outputs * parts * int64_t{sizeof(oracle::Partial)});
  };
  int64_t parts = args->parts;
  int partials = add_partials(parts);
  args->pass = pass;
  if (first_pass >= 0) args.point(args->first_pass, first_pass);
  args.point(args->partials, partials);
  to.launch("isokern_reduce", args, outputs * parts);
  while (parts > 1) {
    Packed<oracle::FoldArgs> fold;
    *fold = {pass, outputs, parts, cdiv(parts, kFanIn)};
    parts = fold->fewer;
    fold.point(fold->in, partials);
    partials = add_partials(parts);
    fold.point(fold->out, partials);
    to.launch("isokern_fold", fold, outputs * parts);
  }
  return partials;
}

template <typename T>
void bind_indexing(Lowering& to, Packed<T>& args, const Node& node, const Indexing& indexing,
                   const Tensor& indexed, const Tensor& plain) {
  std::vector<Shape> strides{indexed.layout.strides, plain.layout.strides};
  for (size_t k = 0; k < indexing.sizes.size(); ++k) {
    const Tensor& index = node.operands[k + 1];
    oracle::IndexedDimension& dimension = args->indexing.dimensions[args->indexing.count++];
    dimension.size = indexing.sizes[k];
    dimension.stride = indexing.strides[k];
    to.bind(args, dimension.index, index);
    strides.push_back(index.layout.strides);
  }
  args->indexing.walk = make_walk(indexed.shape(), strides);
  args->indexing.wraps = indexing.wraps;
}

}  // namespace

void lower(Lowering& to, const Node& node, const step::Map& map) {
  // Going through the result in the order of its memory keeps the accesses coalesced.
  const Tensor& result = node.results[0];
  Shape order(result.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t d) { return result.layout.strides[d]; });

  Packed<oracle::MapArgs> args;
  const Tensor unused = broadcast_to(number_tensor({0.0}), result.shape());
  std::vector<Shape> strides;
  for (size_t k = 0; k < std::size(args->operands); ++k) {
    const Tensor& operand = k < node.operands.size() ? node.operands[k] : unused;
    strides.push_back(permute(operand, order).layout.strides);
    to.bind(args, args->operands[k], operand, rounding_of(to, operand, map.op, map.common));
    note_independence(to, args->operands[k], operand);
  }
  const Layout ordered = permute(result, order).layout;
  strides.push_back(ordered.strides);
  args->op = map.op;
  args->walk = make_walk(ordered.shape, strides);
  to.bind(args, args->out, result);
  to.launch(kernel_for(to, map.op, result.dtype()), args, args->walk.count);
}

void lower(Lowering& to, const Node& node, const step::Reduce& reduce) {
  constexpr int64_t kLeastTermsPerThread = 8;
  const auto& [reduction, picking] = reduce;
  const Tensor& source = node.operands[0];
  const Tensor& result = node.results[0];
  Packed<oracle::ReduceArgs> args;
  args->outputs = make_walk(result.shape(), {source.layout.strides});
  args->terms = make_walk(reduced_shape(source, result), {source.layout.strides});
  const int64_t outputs = args->outputs.count;
  const int64_t terms = args->terms.count;
  args->sign = picking.sign;
  args->for_step = reduction == Reduction::position;
  args.point(args->notes, to.notes);
  args->type = result.dtype();
  args->parts = std::max<int64_t>(
      1, std::min(terms / kLeastTermsPerThread, cdiv(full_load(to.target), std::max<int64_t>(outputs, 1))));
  args->parts_adjacent = args->terms.rank > 0 && args->terms.strides[0][args->terms.rank - 1] == 1;
  to.bind(args, args->in, source,
          reduction == Reduction::extreme ? std::nullopt : to.pending_rounding(source));
  note_independence(to, args->in, source);

  Packed<oracle::FinishArgs> finish;
  *finish = {reduction, outputs, terms, picking.sign, picking.nan_choice, to.lineages.is_whole(source)};
  const Pass opening = reduce.picks()                ? Pass::extreme
                       : reduction == Reduction::sum ? Pass::moments
                                                     : Pass::product;
  const int first = reduce_pass(to, args, opening, -1);
  finish.point(finish->first_pass, first);
  const bool doubts =
      reduction == Reduction::position || (reduction == Reduction::sum && is_floating(result.dtype()));
  if (doubts && to.keeping == Keeping::cells)
    finish.point(finish->second_pass,
                 reduce_pass(to, args, reduce.picks() ? Pass::rivals : Pass::drift, first));
  to.bind(finish, finish->out, result);
  to.launch("isokern_finish", finish, outputs);
}

void lower(Lowering& to, const Node& node, const step::Gather& gather) {
  Packed<oracle::GatherArgs> args;
  bind_indexing(to, args, node, gather.indexing, node.operands[0], node.results[0]);
  to.bind(args, args->source, node.operands[0], std::nullopt);
  to.bind(args, args->out, node.results[0]);
  to.launch("isokern_gather", args, args->indexing.walk.count);
}

void lower(Lowering& to, const Node& node, const step::Scatter& scatter) {
  using oracle::ScatterPass;
  const Tensor& values = node.operands[0];
  const Tensor& target = node.results[0];
  Packed<oracle::ScatterArgs> args;
  bind_indexing(to, args, node, scatter.indexing, target, values);
  args->accumulate = scatter.accumulate;
  args->elements = to.graph.storages[target.storage].elements;
  to.bind(args, args->values, values,
          rounding_of(to, values, scatter.accumulate ? Op::add : Op::identity, target.dtype()));
  to.bind(args, args->out, target);
  const int64_t bin_bytes = args->elements * int64_t{sizeof(oracle::Bin)};
  const int bins = to.add_buffer(bin_bytes);
  args.point(args->bins, bins);
  to.plan.launches.push_back(zero_launch(bins, bin_bytes));
  for (const ScatterPass pass : {ScatterPass::moments, ScatterPass::drift, ScatterPass::finish}) {
    if (pass == ScatterPass::drift && !(scatter.accumulate && to.keeping == Keeping::cells)) continue;
    args->pass = pass;
    to.launch("isokern_scatter", args,
              pass == ScatterPass::finish ? args->elements : args->indexing.walk.count);
  }
}

}  // namespace isokern
