#pragma once

#include <functional>

#include "corpus/language/call.hpp"

namespace isokern {

/// What an expression can refer to, beyond the dtypes, `inf`, `nan`, `pi` and the functions of numbers.
struct NameScope {
  Bindings names;
  /// The owner's functions, and those names. Operators and subscripts on a tensor arrive here as calls
  /// too: `a + b` as `add`, `x[0, :]` as `getitem`. It returns nothing for a name that it does not know.
  /// A helper, whose name starts with two underscores, need not be listed.
  std::function<std::optional<Value>(const Call&)> call;
  Names functions;
};

Value evaluate(const Expr& expr, const NameScope& scope);

/// Evaluates the arguments of a call, but does not make it.
Call evaluate_arguments(const Expr& call, const NameScope& scope);

/// Binds the statement's targets to the value, or to its items if there are several.
void assign(const Names& targets, const Value& value, NameScope& scope);

}  // namespace isokern
