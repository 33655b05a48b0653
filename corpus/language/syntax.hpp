#pragma once

#include <string_view>

#include "corpus/language/value.hpp"
#include "corpus/support/error.hpp"
#include "corpus/support/strings.hpp"

// The subset of Python in which references and launch plans are written.
namespace isokern {

struct Expr {
  enum class Kind { literal, name, list, unary, binary, conditional, call, subscript, slice };

  Kind kind = Kind::literal;
  std::string name;  ///< the name, the operator's symbol, or the function that is called
  std::vector<Expr> operands;
  Names keywords;  ///< of a call, one per operand, empty if positional; of comparisons, their symbols
  Value literal;
  int depth = 1;
};

/// `a, b = value`, or a bare call.
struct Statement {
  Names targets;
  Expr value;
  Location where;
};

Expr parse_expression(std::string_view text);

/// Errors are given the place `where`.
Statement parse_statement(std::string_view text, const Location& where);

/// Opening brackets less closing ones. A statement goes on over the next line while some are open.
int open_brackets(std::string_view text);

/// The expression in one spelling, with only the brackets that it needs. It is also valid Python.
std::string to_text(const Expr& expr);
std::string to_text(const Statement& statement);

/// How tightly an operator binds; higher is tighter. Zero for what is no binary operator.
int binary_precedence(std::string_view symbol);
constexpr int kNotPrecedence = 3;
constexpr int kComparisonPrecedence = 4;
constexpr int kUnaryPrecedence = 11;

}  // namespace isokern
