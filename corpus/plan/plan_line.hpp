#pragma once

#include "corpus/plan/languages.hpp"
#include "corpus/plan/plan_scope.hpp"

// Reading one line of a launch plan.
namespace isokern {

/// A plan line whose arguments are matched to its parameters but not yet evaluated: a kernel's name is no
/// value, and nothing on a line with a false `when=` may be evaluated.
class PlanLine {
 public:
  PlanLine(const Statement& made_from, const Parameters& parameters, const PlanScope& scope)
      : statement(made_from),
        parameters_(parameters),
        scope_(scope),
        sources_(parameters.match(made_from.value.operands.size(), made_from.value.keywords)) {}

  bool given(const char* name) const { return sources_[parameters_.position(name)] >= 0; }
  const Expr& expr(const char* name) const {
    const size_t position = parameters_.position(name);
    return given(name) ? statement.value.operands[sources_[position]] : parameters_.default_of(position);
  }
  Value value(const char* name) const { return scope_.evaluate(expr(name)); }
  /// A bare word or a string.
  std::string word(const char* name) const {
    return expr(name).kind == Expr::Kind::name ? expr(name).name : value(name).as_string();
  }
  bool skipped() const { return !value("when").as_bool(); }

  const Statement& statement;

 private:
  const Parameters& parameters_;
  const PlanScope& scope_;
  std::vector<int> sources_;
};

/// Sets a launch's grid, block, cluster and shared memory, and refuses what is wrong on every GPU.
/// A line gives only those that its language leaves to the plan.
void read_geometry(const PlanLine& line, const Language& language, Launch& launch);

}  // namespace isokern
