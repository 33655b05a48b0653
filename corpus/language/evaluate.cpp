#include "corpus/language/evaluate.hpp"

#include <limits>
#include <numbers>

#include "corpus/language/arithmetic.hpp"
#include "corpus/language/builtins.hpp"

namespace isokern {
namespace {

using Kind = Expr::Kind;

const Bindings& predefined() {
  static const Bindings kNames = [] {
    Bindings names{{"inf", {std::numeric_limits<double>::infinity()}},
                   {"nan", {std::numeric_limits<double>::quiet_NaN()}},
                   {"pi", {std::numbers::pi}}};
    for (const DTypeInfo& dtype : kDTypes) names[std::string(dtype.name)] = {*dtype_named(dtype.name)};
    return names;
  }();
  return kNames;
}

Value look_up(const std::string& name, const NameScope& scope) {
  Names known;
  for (const Bindings* names : {&scope.names, &predefined()}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  for (const auto& entry : scope.names) known.push_back(entry.first);
  std::string hint = suggestion(name, known);
  if (const std::string dtype = suggestion(name, names_of(kDTypes));
      !hint.ends_with('?') && dtype.ends_with('?')) {
    hint = dtype;
  }
  const auto starts_name = [&](const char* start) { return name.starts_with(start); };
  if (!hint.ends_with('?') &&
      std::ranges::any_of(std::array{"float", "bfloat", "half", "double", "int", "uint"}, starts_name))
    hint = "; the dtypes are " + join(names_of(kDTypes));
  fail("unknown name '{}'{}", name, hint);
}

[[noreturn]] void fail_unknown_function(const std::string& name, const NameScope& scope) {
  Names known = builtin_names();
  known.insert(known.end(), scope.functions.begin(), scope.functions.end());
  fail("unknown function '{}'{}", name, suggestion(name, known));
}

Value make_call(const Call& call, const NameScope& scope) {
  if (!call.has_tensor()) {
    if (std::optional<Value> value = call_builtin(call)) return *value;
  }
  if (scope.call) {
    if (std::optional<Value> value = scope.call(call)) return *value;
  }
  if (contains(builtin_names(), call.name)) fail("{}() takes numbers here, not tensors", call.name);
  fail_unknown_function(call.name, scope);
}

Value evaluate_call(const Expr& call, const NameScope& scope) {
  // Before the arguments: those of a misspelt plan line are no values, and would get the blame.
  const bool known = contains(scope.functions, call.name) || contains(builtin_names(), call.name);
  if (!known && !call.name.starts_with("__")) fail_unknown_function(call.name, scope);
  return make_call(evaluate_arguments(call, scope), scope);
}

Value apply_operator(const std::string& symbol, List operands, const NameScope& scope) {
  static const std::map<std::string, std::string> kBinaryNames{{"+", "add"},
                                                               {"-", "sub"},
                                                               {"*", "mul"},
                                                               {"/", "div"},
                                                               {"//", "floor_divide"},
                                                               {"%", "remainder"},
                                                               {"**", "pow"},
                                                               {"@", "matmul"},
                                                               {"<", "lt"},
                                                               {"<=", "le"},
                                                               {">", "gt"},
                                                               {">=", "ge"},
                                                               {"==", "eq"},
                                                               {"!=", "ne"},
                                                               {"&", "bitwise_and"},
                                                               {"|", "bitwise_or"},
                                                               {"^", "bitwise_xor"},
                                                               {"<<", "bitwise_left_shift"},
                                                               {">>", "bitwise_right_shift"}};
  static const std::map<std::string, std::string> kUnaryNames{
      {"-", "neg"}, {"+", "alias"}, {"~", "bitwise_not"}};
  const bool unary = operands.size() == 1;
  if (!operands.front().is<Handle>() && !operands.back().is<Handle>()) {
    return unary ? apply_unary(symbol, operands[0]) : apply_binary(symbol, operands[0], operands[1]);
  }
  if (!contains(scope.functions, "getitem"))
    fail("'{}' cannot be applied to a buffer; use size() or numel()", symbol);
  return make_call({(unary ? kUnaryNames : kBinaryNames).at(symbol), std::move(operands)}, scope);
}

Value evaluate_binary(const Expr& expr, const NameScope& scope) {
  Value left = evaluate(expr.operands[0], scope);
  if (expr.name == "and") return left.as_bool() ? evaluate(expr.operands[1], scope) : left;
  if (expr.name == "or") return left.as_bool() ? left : evaluate(expr.operands[1], scope);
  for (size_t i = 1;; ++i) {  // Only a chain of comparisons has more than two operands.
    Value right = evaluate(expr.operands[i], scope);
    Value result = apply_operator(i == 1 ? expr.name : expr.keywords[i - 1], {left, right}, scope);
    if (i + 1 == expr.operands.size() || !result.as_bool()) return result;
    left = std::move(right);
  }
}

List evaluate_operands(const Expr& expr, const NameScope& scope) {
  List values;
  for (const Expr& operand : expr.operands) values.push_back(evaluate(operand, scope));
  return values;
}

Value evaluate_subscript(List operands, const NameScope& scope) {
  if (operands[0].is<Handle>()) {
    if (!contains(scope.functions, "getitem")) fail("a buffer cannot be subscripted here");
    return make_call({"getitem", {operands[0], {List(operands.begin() + 1, operands.end())}}}, scope);
  }
  if (operands.size() != 2) fail("a list takes one subscript");
  return subscript_list(operands[0].as_list(), operands[1]);
}

Value evaluate_slice(const List& bounds) {
  const auto bound = [&](int i) {
    return bounds[i].is<None>() ? std::nullopt : std::optional(bounds[i].as_int());
  };
  return {Slice{bound(0), bound(1), bound(2)}};
}

}  // namespace

Value evaluate(const Expr& expr, const NameScope& scope) {
  switch (expr.kind) {
    case Kind::literal: return expr.literal;
    case Kind::name: return look_up(expr.name, scope);
    case Kind::list: return make_list(evaluate_operands(expr, scope));
    case Kind::unary:
      if (expr.name == "not") return {!evaluate(expr.operands[0], scope).as_bool()};
      return apply_operator(expr.name, evaluate_operands(expr, scope), scope);
    case Kind::binary: return evaluate_binary(expr, scope);
    case Kind::conditional:
      return evaluate(expr.operands[evaluate(expr.operands[1], scope).as_bool() ? 0 : 2], scope);
    case Kind::call: return evaluate_call(expr, scope);
    case Kind::subscript: return evaluate_subscript(evaluate_operands(expr, scope), scope);
    case Kind::slice: return evaluate_slice(evaluate_operands(expr, scope));
  }
  return {};
}

Call evaluate_arguments(const Expr& call, const NameScope& scope) {
  return {call.name, evaluate_operands(call, scope), call.keywords};
}

void assign(const Names& targets, const Value& value, NameScope& scope) {
  if (targets.size() == 1) {
    scope.names[targets[0]] = value;
    return;
  }
  if (targets.empty()) return;
  const size_t count = value.is<List>() ? value.as_list().size() : 1;
  if (count != targets.size()) fail("{} names are given {}", targets.size(), counted(count, "value"));
  for (size_t i = 0; i < count; ++i) scope.names[targets[i]] = value.as_list()[i];
}

}  // namespace isokern
