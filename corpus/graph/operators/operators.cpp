#include "corpus/graph/operators/operators.hpp"

#include "corpus/graph/shape_queries.hpp"
#include "corpus/support/overloaded.hpp"

namespace isokern {
namespace {

Operators helpers() {
  return {
      {"__dtype(self)", [](const Use& use) { return Value{use.self().dtype()}; }},
      {"__rank(self)", [](const Use& use) { return Value{int64_t{use.self().rank()}}; }},
      // PyTorch's fused operators work in f32 throughout, and round once at the end.
      {"__widen(self)",
       [](const Use& use) {
         return cast(use.trace, use.self(), use.self().dtype() == DType::f64 ? DType::f64 : DType::f32);
       }},
      {"__check(condition, message)",
       [](const Use& use) {
         if (!use.flag("condition")) fail("{}", use.args["message"].as_string());
         return Value{};
       }},
  };
}

const std::map<std::string, Operator>& all_operators() {
  static const std::map<std::string, Operator> kOperators = [] {
    std::map<std::string, Operator> operators;
    for (const auto family :
         {helpers, pointwise_operators, factory_operators, view_operators, copying_operators,
          reduction_operators, indexing_operators, matrix_operators, serving_operators, window_operators}) {
      for (const Operator& entry : family()) operators.emplace(entry.parameters.function(), entry);
    }
    return operators;
  }();
  return kOperators;
}

std::optional<Value> trace_call(Trace& trace, const Call& call, bool with_helpers) {
  const auto layout_of = [&](const Value& value) { return trace.tensor({Handle{value.as_handle()}}).layout; };
  if (std::optional<Value> answer = query_shape(call, layout_of)) return answer;
  const auto found = all_operators().find(call.name);
  if (found == all_operators().end() || (call.name.starts_with("__") && !with_helpers)) return std::nullopt;
  const Arguments args(found->second.parameters, call);
  try {
    const Traced result = found->second.trace({trace, args});
    const Value value = std::visit(Overloaded{[](const Value& plain) { return plain; },
                                              [&](const auto& tensors) { return trace.hold(tensors); }},
                                   result);
    return with_helpers ? value : trace.record(call, value);
  } catch (const Error& error) {
    // Only the operator that the user called is named, not those that it is composed of.
    if (with_helpers) throw;
    fail("{}(): {}", call.name, error.what());
  }
}

}  // namespace

Operator composed(const char* declaration, const Names& lines) {
  const Parameters parameters(declaration);
  std::vector<Statement> body;
  for (const std::string& line : lines) body.push_back(parse_statement(line, {declaration}));
  return {parameters, [names = parameters.names(), body](const Use& use) {
            NameScope scope = operator_scope(use.trace, {}, true);
            for (const std::string& name : names) scope.names[name] = use.args[name];
            Value value;
            for (const Statement& statement : body) {
              value = evaluate(statement.value, scope);
              assign(statement.targets, value, scope);
            }
            return value;
          }};
}

const Names& operator_names() {
  static const Names kNames = [] {
    Names names{"size", "stride", "numel"};
    for (const auto& entry : all_operators()) {
      if (!entry.first.starts_with("__")) names.push_back(entry.first);
    }
    return names;
  }();
  return kNames;
}

NameScope operator_scope(Trace& trace, Bindings names, bool with_helpers) {
  return {std::move(names),
          [&trace, with_helpers](const Call& call) { return trace_call(trace, call, with_helpers); },
          operator_names()};
}

}  // namespace isokern
