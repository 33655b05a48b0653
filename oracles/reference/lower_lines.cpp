// The nodes that go along a line, element after element.
#include "oracles/reference/lowering.hpp"

namespace isokern {
namespace {

/// Over the starts of the lines that run along `dim`.
oracle::Walk walk_lines(const Tensors& tensors, int dim) {
  Shape shape = tensors[0].shape();
  shape[dim] = 1;
  std::vector<Shape> strides;
  for (const Tensor& tensor : tensors) strides.push_back(tensor.layout.strides);
  return make_walk(shape, strides);
}

}  // namespace

void lower(Lowering& to, const Node& node, const step::Scan& scan) {
  const Tensor& source = node.operands[0];
  const Tensor& result = node.results[0];
  Packed<oracle::ScanArgs> args;
  *args = {walk_lines({source, result}, scan.dim), source.size(scan.dim), source.layout.strides[scan.dim],
           result.layout.strides[scan.dim]};
  to.bind(args, args->in, source);
  to.bind(args, args->out, result);
  to.launch("isokern_scan", args, args->lines.count);
  // Lines recount their drift at different places, and in one warp each would wait for all the others.
  if (args->lines.count > 0 && args->lines.count <= full_load(to.target) / 32) {
    to.plan.launches.back().grid[0] = args->lines.count;
    to.plan.launches.back().block[0] = 1;
  }
}

void lower(Lowering& to, const Node& node, const step::Top& top) {
  const Tensor& source = node.operands[0];
  const Tensor& values = node.results[0];
  Packed<oracle::TopArgs> args;
  *args = {walk_lines({source, values}, top.dim), source.size(top.dim),           values.size(top.dim),
           source.layout.strides[top.dim],        values.layout.strides[top.dim], top.sign};
  to.bind(args, args->in, source);
  to.bind(args, args->values, values);
  to.bind(args, args->positions, node.results[1]);
  to.launch("isokern_top", args, args->lines.count);
}

void lower(Lowering& to, const Node& node, const step::Sort& sort) {
  const Tensor& source = node.operands[0];
  const Tensor& values = node.results[0];
  Packed<oracle::SortArgs> args;
  *args = {.lines = walk_lines({source, values}, sort.dim),
           .length = source.size(sort.dim),
           .in_stride = source.layout.strides[sort.dim],
           .out_stride = values.layout.strides[sort.dim],
           .orders = to.holds_cells(source) ? 3 : 1,
           .sign = sort.sign};
  to.bind(args, args->in, source);
  to.bind(args, args->values, values);
  to.bind(args, args->positions, node.results[1]);
  const int64_t count = args->orders * numel(source.shape());
  int keys = -1;
  const auto launch_pass = [&](const char* kernel) {
    Packed<oracle::SortArgs> pass = args;
    if (keys >= 0) pass.point(pass->keys, keys);
    keys = to.add_buffer(count * int64_t{sizeof(oracle::SortKey)});
    pass.point(pass->merged, keys);
    to.launch(kernel, pass, count);
  };
  launch_pass("isokern_start_sort");
  for (args->run = 1; args->run < args->length; args->run *= 2) launch_pass("isokern_merge");
  args.point(args->keys, keys);
  to.launch("isokern_end_sort", args, numel(source.shape()));
}

void lower(Lowering& to, const Node& node, const step::Search& search) {
  const Tensor& sorted = node.operands[0];
  const Tensor& values = node.operands[1];
  Packed<oracle::SearchArgs> args;
  args->walk = make_walk(values.shape(), {values.layout.strides});
  args->length = sorted.size(0);
  args->stride = sorted.layout.strides[0];
  args->right = search.right;
  to.bind(args, args->values, values);
  to.bind(args, args->sorted, sorted);
  to.bind(args, args->out, node.results[0]);
  to.launch("isokern_search", args, args->walk.count);
}

void lower(Lowering& to, const Node& node, const step::Tridiagonal& /*system*/) {
  const Tensor& solution = node.results[0];
  const Tensor ratios{to.add_buffer(to.plan.buffers[solution.storage].bytes), solution.layout};
  Packed<oracle::TridiagonalArgs> args;
  for (size_t k = 0; k < node.operands.size(); ++k) {
    args->strides[k] = node.operands[k].layout.strides.back();
    to.bind(args, args->bands[k], node.operands[k]);
  }
  args->length = solution.shape().back();
  args->lines = walk_lines(node.operands, solution.rank() - 1);
  to.bind(args, args->ratios, ratios);
  to.bind(args, args->out, solution);
  to.launch("isokern_tridiagonal", args, args->lines.count);
}

}  // namespace isokern
