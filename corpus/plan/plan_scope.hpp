#pragma once

#include <set>

#include "corpus/language/evaluate.hpp"
#include "corpus/pattern/pattern.hpp"
#include "corpus/plan/structure.hpp"

namespace isokern {

/// The names of a launch plan: the point's values, the device's, buffers, and the scalars made by `i32(e)`.
class PlanScope {
 public:
  /// What a Handle stands for. A scratch buffer whose line was skipped has no buffer, and is passed as null.
  struct Object {
    View view;
    std::optional<Value> scalar;
    std::optional<TensorMap> tensor_map;
    std::optional<Structure> structure;
  };

  PlanScope(const Point& point, const Signature& signature, const Target& target);
  PlanScope(const PlanScope&) = delete;
  PlanScope& operator=(const PlanScope&) = delete;

  Value evaluate(const Expr& expr) const { return isokern::evaluate(expr, scope_); }
  Value add(Object object);
  const Object& object(const Value& value) const { return objects_.at(value.as_handle()); }
  View buffer(const Value& value) const;

  /// Binds new names; a plan cannot change what the pattern has named.
  void define(const Statement& statement, const Value& value);

  /// The point's names that the expression's value is computed from.
  std::set<std::string> sizes_behind(const Expr& expr) const;
  /// Likewise for the shape of the whole buffer that this is a view of.
  std::set<std::string> sizes_behind(const View& view) const;

 private:
  /// A buffer's sizes are known here only as numbers, so they are traced back by value.
  std::set<std::string> sizes_among(const Shape& used) const;
  std::optional<Value> call(const Call& call);
  Value scalar(DType dtype, const Call& call);
  Value view(const Arguments& args);
  Value storage(const Arguments& args);
  Value tensor_map(const Arguments& args);
  Value structure(const Call& call);

  const Point& point_;
  const Signature& signature_;
  NameScope scope_;
  Names fixed_names_;
  std::vector<Object> objects_;
  std::map<std::string, std::set<std::string>> sizes_behind_;
};

Argument to_argument(const PlanScope::Object& object);

}  // namespace isokern
