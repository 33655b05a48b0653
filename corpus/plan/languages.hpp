#pragma once

#include "corpus/support/strings.hpp"

namespace isokern {

/// What a port's plan lines say.
enum class Dialect {
  threads,   ///< launches with a grid, a block and shared memory
  tiles,     ///< launches with a grid; the compiler chooses the rest, and builds each launch apart
  launcher,  ///< the same with no grid, which the port's own host code gives
  function,  ///< no launches: the port makes its own
};

/// A language that ports are written in.
struct Language {
  std::string name;
  std::string extension;
  Dialect dialect;
  Names compilers;  ///< their kinds, the default first
  /// It is given the buffer in place of a plan's `tma(...)`, so that a mirror can keep the other's plan.
  bool makes_own_tensor_maps = false;
  /// It has no __launch_bounds__, so its compiler gets each kernel's largest block as an option.
  bool lacks_launch_bounds = false;
  /// `isokern setup` installs it alone.
  bool is_optional = false;

  bool is_built_for_each_launch() const { return dialect == Dialect::tiles || dialect == Dialect::launcher; }
};

const std::vector<Language>& languages();

Names optional_languages();

/// The language that this kind of compiler builds; null for one that builds no ports.
const Language* language_of(std::string_view compiler);

}  // namespace isokern
