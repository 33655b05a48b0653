#include "corpus/language/syntax.hpp"

namespace isokern {
namespace {

using Kind = Expr::Kind;
constexpr int kAtomPrecedence = 13;

int precedence_of(const Expr& expr) {
  if (expr.kind == Kind::conditional) return 0;
  if (expr.kind == Kind::binary) return binary_precedence(expr.name);
  if (expr.kind == Kind::unary) return expr.name == "not" ? kNotPrecedence : kUnaryPrecedence;
  return kAtomPrecedence;
}

std::string operand_text(const Expr& expr, int least) {
  return precedence_of(expr) < least ? "(" + to_text(expr) + ")" : to_text(expr);
}

std::string items_text(const Expr& expr, size_t first) {
  Names texts;
  for (size_t i = first; i < expr.operands.size(); ++i) {
    const bool keyword = expr.kind == Kind::call && !expr.keywords[i].empty();
    texts.push_back((keyword ? expr.keywords[i] + "=" : "") + to_text(expr.operands[i]));
  }
  return join(texts);
}

std::string binary_text(const Expr& expr) {
  const int precedence = precedence_of(expr);
  const bool chain = precedence == kComparisonPrecedence;
  const bool power = expr.name == "**";
  std::string text = operand_text(expr.operands[0], chain || power ? precedence + 1 : precedence);
  for (size_t i = 1; i < expr.operands.size(); ++i) {
    text += fmt::format(" {} {}", chain ? expr.keywords[i - 1] : expr.name,
                        operand_text(expr.operands[i], power ? kUnaryPrecedence : precedence + 1));
  }
  return text;
}

std::string literal_text(const Value& value) {
  const bool has_quote = value.is<std::string>() && contains(value.as_string(), '\'');
  return has_quote ? '"' + value.as_string() + '"' : value.text();
}

}  // namespace

std::string to_text(const Expr& expr) {
  const std::vector<Expr>& operands = expr.operands;
  switch (expr.kind) {
    case Kind::literal: return literal_text(expr.literal);
    case Kind::name: return expr.name;
    case Kind::list: return "[" + items_text(expr, 0) + "]";
    case Kind::unary:
      return (expr.name == "not" ? "not " : expr.name) + operand_text(operands[0], precedence_of(expr));
    case Kind::binary: return binary_text(expr);
    case Kind::conditional:
      return fmt::format("{} if {} else {}", operand_text(operands[0], 1), operand_text(operands[1], 1),
                         to_text(operands[2]));
    case Kind::call: return expr.name + "(" + items_text(expr, 0) + ")";
    case Kind::subscript: return operand_text(operands[0], kAtomPrecedence) + "[" + items_text(expr, 1) + "]";
    case Kind::slice:
      return fmt::format("{}:{}:{}", to_text(operands[0]), to_text(operands[1]), to_text(operands[2]));
  }
  return {};
}

std::string to_text(const Statement& statement) {
  return (statement.targets.empty() ? "" : join(statement.targets) + " = ") + to_text(statement.value);
}

}  // namespace isokern
