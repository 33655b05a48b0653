#pragma once

#include <memory>
#include <set>

#include "corpus/graph/primitives.hpp"
#include "corpus/pattern/pattern.hpp"
#include "corpus/support/files.hpp"

namespace isokern {

/// How an input's values are drawn. `a` and `b` are the generator's arguments, in order.
struct Fill {
  Generator kind = Generator::normal;
  double a = 0;
  double b = 0;
  std::shared_ptr<const std::vector<double>> recorded;  ///< a file's values, in row-major order

  /// Whether the host makes its values: see listed_fills.hpp.
  bool is_listed() const { return kind >= Generator::lengths; }
  bool is_index() const {
    return kind == Generator::index || kind == Generator::distinct || kind == Generator::row_offsets ||
           kind == Generator::lengths || kind == Generator::routes;
  }
};

/// An input at one point.
struct Input {
  std::string name;
  Layout layout;
  std::string storage;
  Fill fill;
  bool stress = true;   ///< whether the gate may give it other values than its fill's
  bool finite = false;  ///< whether it never holds NaN or an infinity

  /// Whether it holds measurements, and not indices, counts or flags.
  bool is_continuous() const { return is_floating(layout.dtype) && !fill.is_index(); }
};

std::vector<Input> resolve_inputs(const Pattern& pattern, const Point& point);

/// The files beside the pattern that its fills name, at any point.
std::set<fs::path> data_files(const Pattern& pattern);

/// Runs `body`, and adds the place and the point's name to any Error from it.
template <typename Body>
decltype(auto) at_point(const Location& where, const Point& point, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    fail_at(where, "{} (at {} '{}')", error.what(), point.is_check ? "check" : "point", point.name);
  }
}

}  // namespace isokern
