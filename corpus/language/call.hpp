#pragma once

#include <string_view>

#include "corpus/language/syntax.hpp"

namespace isokern {

/// A call whose arguments have been evaluated.
struct Call {
  std::string name;
  List values;
  Names keywords;  ///< one per value, empty for a positional one; may be left empty altogether

  bool has_tensor() const;
};

/// A function's parameters, from a declaration such as "sum(self, dim=None, keepdim=False)".
class Parameters {
 public:
  Parameters(const char* declaration);  // Implicit, so that a table entry reads as a declaration.

  const std::string& function() const { return declaration_.name; }
  std::string text() const { return to_text(declaration_); }
  size_t size() const { return declaration_.operands.size(); }
  const Names& names() const { return names_; }
  size_t position(std::string_view parameter) const;

  /// For each parameter, the position of the argument that gives it, or -1 where the default applies.
  std::vector<int> match(size_t arguments, const Names& keywords) const;
  const Expr& default_of(size_t parameter) const { return declaration_.operands[parameter]; }

 private:
  Expr declaration_;
  Names names_;
};

/// A call's values, found by the name or position of their parameter.
class Arguments {
 public:
  Arguments(const Parameters& parameters, const Call& call);

  const Value& operator[](std::string_view name) const { return values_[parameters_.position(name)]; }
  const Value& at(size_t position) const { return values_.at(position); }
  bool given(std::string_view name) const { return !(*this)[name].is<None>(); }

 private:
  const Parameters& parameters_;
  List values_;
};

}  // namespace isokern
