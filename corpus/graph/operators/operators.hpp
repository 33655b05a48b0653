#pragma once

#include <functional>

#include "corpus/graph/steps.hpp"
#include "corpus/language/evaluate.hpp"

// The operators that a reference may call, under their ATen and prims names. A new one is an entry in the
// table of its family: a C++ function over the steps, or lines that compose it from other operators.
namespace isokern {

/// A call of an operator, while it is traced.
struct Use {
  Trace& trace;
  const Arguments& args;

  /// A tensor or a number.
  Tensor operand(std::string_view name) const { return trace.tensor(args[name]); }
  Tensor tensor(std::string_view name) const { return trace.tensor({Handle{args[name].as_handle()}}); }
  Tensor self() const { return trace.tensor({Handle{args.at(0).as_handle()}}); }
  int64_t integer(std::string_view name) const { return args[name].as_int(); }
  bool flag(std::string_view name) const { return args[name].as_bool(); }
  int dim(int rank, std::string_view name = "dim") const { return dimension_index(integer(name), rank); }
  DType dtype_or(DType otherwise) const { return args.given("dtype") ? args["dtype"].as_dtype() : otherwise; }
};

using Traced = std::variant<Tensor, Tensors, Value>;

struct Operator {
  /// A name that starts with two underscores is a helper that only compositions may call.
  Parameters parameters;
  std::function<Traced(const Use&)> trace;
};

using Operators = std::vector<Operator>;

/// An operator written in the reference's own language. The last line is its value.
Operator composed(const char* declaration, const Names& lines);

Operators pointwise_operators();
Operators factory_operators();
Operators view_operators();
Operators copying_operators();
Operators reduction_operators();
Operators indexing_operators();
Operators matrix_operators();
Operators serving_operators();
Operators window_operators();

/// The names that a reference may call.
const Names& operator_names();

/// A scope in which calls and operators on tensors are traced.
NameScope operator_scope(Trace& trace, Bindings names, bool with_helpers = false);

}  // namespace isokern
