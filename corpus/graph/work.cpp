#include "corpus/graph/work.hpp"

#include "corpus/support/overloaded.hpp"

namespace isokern {
namespace {

/// The bytes of each buffer that the views cover, less whatever the pattern says they overstate.
std::vector<Traffic> traffic_of(const std::vector<View>& views, const std::vector<Buffer>& buffers,
                                std::optional<int64_t> stated) {
  std::map<int, int64_t> bytes;
  for (const auto& [name, buffer, layout] : views) {
    int64_t& total = bytes[buffer];
    total = std::min(total + bytes_of(layout.dtype, distinct_elements(layout)), buffers[buffer].bytes);
  }
  std::vector<Traffic> traffic;
  for (const auto& [buffer, count] : bytes) traffic.push_back({buffer, count});
  if (!stated) return traffic;

  // What is touched only in part, a table or a cache, is the largest. A small check may be touched whole.
  std::ranges::stable_sort(traffic, {}, &Traffic::bytes);
  for (Traffic& part : traffic) {
    part.bytes = std::min(part.bytes, *stated);
    *stated -= part.bytes;
  }
  return traffic;
}

double flops_of(const Node& node, const Graph& graph) {
  constexpr double kForEachUnknown = 8;
  const auto floats_in = [](const Tensor& tensor) {
    return is_floating(tensor.dtype()) ? static_cast<double>(numel(tensor.shape())) : 0;
  };
  const auto results = static_cast<double>(numel(node.results[0].shape()));
  const double multiply_adds = 2 * results * static_cast<double>(terms_of(node, graph));
  return std::visit(
      Overloaded{
          [&](const step::Map& map) {
            return map.op != Op::identity && is_floating(map.common) ? results : 0;
          },
          [&](const step::Reduce&) { return floats_in(node.operands[0]); },
          [&](const step::Scan&) { return floats_in(node.results[0]); },
          [&](const step::Top&) { return floats_in(node.operands[0]); },
          [&](const step::Sort&) { return floats_in(node.operands[0]); },
          [&](const step::Gather&) { return 0.0; },
          [&](const step::Scatter& scatter) { return scatter.accumulate ? floats_in(node.operands[0]) : 0; },
          [&](const step::Search&) { return 0.0; }, [&](const step::Product&) { return multiply_adds; },
          [&](const step::GroupedProduct&) { return multiply_adds; },
          [&](const step::Contraction&) { return multiply_adds; },
          [&](const step::Tridiagonal&) { return kForEachUnknown * results; }},
      node.step);
}

}  // namespace

std::set<int> buffers_read(const Graph& graph) {
  std::set<int> read;
  for (const Node& node : graph.nodes) {
    for (const Tensor& operand : node.operands) {
      if (graph.is_input(operand)) read.insert(operand.storage);
    }
  }
  return read;
}

std::vector<Traffic> reads_of(const Graph& graph) {
  const std::set<int> read = buffers_read(graph);
  std::vector<View> views = graph.signature.inputs;
  std::erase_if(views, [&](const View& view) { return !read.contains(view.buffer); });
  return traffic_of(views, graph.signature.buffers, graph.bytes_read);
}

std::vector<Traffic> writes_of(const Graph& graph) {
  const std::vector<Buffer>& buffers = graph.signature.buffers;
  std::vector<View> views = graph.signature.outputs;
  std::erase_if(views, [&](const View& view) {
    return buffers[view.buffer].role == Role::input && !buffers[view.buffer].updated;
  });
  return traffic_of(views, buffers, graph.bytes_written);
}

int64_t total_bytes(const std::vector<Traffic>& traffic) {
  int64_t total = 0;
  for (const Traffic& part : traffic) total += part.bytes;
  return total;
}

int64_t terms_of(const Node& node, const Graph& graph) {
  if (node.operands.empty()) return 1;
  const Shape& shape = node.operands[0].shape();
  const Tensor& result = node.results[0];
  return std::visit(
      Overloaded{[&](const step::Reduce&) { return numel(reduced_shape(node.operands[0], result)); },
                 [&](const step::Scan& scan) { return shape[scan.dim]; },
                 [&](const step::Top& top) { return shape[top.dim]; },
                 [&](const step::Sort& sort) { return shape[sort.dim]; },
                 [&](const step::Scatter&) {
                   return numel(shape) / std::max<int64_t>(graph.storages[result.storage].elements, 1);
                 },
                 [&](const step::Search&) { return shape[0] + 1; },
                 [&](const step::Product&) { return shape.back(); },
                 [&](const step::GroupedProduct&) { return shape.back(); },
                 [&](const step::Contraction& sum) { return numel({shape.end() - sum.dims, shape.end()}); },
                 [](const auto&) { return int64_t{1}; }},
      node.step);
}

int64_t flops_of(const Graph& graph) {
  if (graph.flops) return *graph.flops;
  double flops = 0;
  for (const Node& node : graph.nodes) flops += flops_of(node, graph);
  return static_cast<int64_t>(std::min(flops, 0x1p62));
}

}  // namespace isokern
