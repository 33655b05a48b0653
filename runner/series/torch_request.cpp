#include "runner/series/torch_request.hpp"

namespace isokern {
namespace {

Json describe(const std::vector<View>& views) {
  Json described = Json::array();
  for (const View& view : views) {
    Json& one = described.emplace_back(to_bridge(view.layout));
    one["name"] = view.name;
    one["buffer"] = view.buffer;
  }
  return described;
}

Json describe(const OperatorCall& made) {
  Json arguments = Json::array();
  Bindings named;
  for (size_t i = 0; i < made.call.values.size(); ++i) {
    if (i < made.call.keywords.size() && !made.call.keywords[i].empty()) {
      named[made.call.keywords[i]] = made.call.values[i];
    } else {
      arguments.push_back(to_bridge(made.call.values[i]));
    }
  }
  return {{"operator", made.call.name},       {"arguments", arguments},       {"named", to_bridge(named)},
          {"result", to_bridge(made.result)}, {"dtype", name_of(made.dtype)}, {"line", made.line}};
}

}  // namespace

Json describe_point(const Pattern& pattern, const Graph& graph) {
  Json point{{"file", pattern.file},
             {"point", graph.point.name},
             {"values", to_bridge(graph.point.values)},
             {"tf32", pattern.tf32},
             {"inputs", describe(graph.signature.inputs)},
             {"outputs", describe(graph.signature.outputs)},
             {"returned", pattern.outputs},
             {"results", to_bridge(Value{graph.returned})},
             {"calls", Json::array()},
             {"lines", Json::array()}};
  for (const Buffer& buffer : graph.signature.buffers) point["buffer_bytes"].push_back(buffer.bytes);
  for (const OperatorCall& call : graph.calls) point["calls"].push_back(describe(call));
  for (const Statement& statement : pattern.reference) point["lines"].push_back(to_text(statement));
  return point;
}

}  // namespace isokern
