#pragma once

#include "corpus/language/syntax.hpp"

namespace isokern {

/// A field of pattern.json that is evaluated at each point.
struct Formula {
  Expr expr;
  Location where;
};

struct InputSpec {
  std::string name;
  Location where;
  Formula dtype;
  Formula shape;
  std::optional<Formula> strides;
  std::optional<Formula> offset;
  std::optional<Formula> fill;
  std::string storage;  ///< inputs that name the same storage share a buffer
  bool stress = true;
  bool finite = false;
};

/// How many times a model runs a point in one pass, by the model's name.
using Occurrences = std::map<std::string, int64_t>;

struct Point {
  std::string name;
  Location where;
  bool is_check = false;  ///< a small awkward size rather than a real one
  Bindings values;
  Occurrences models;
};

/// What is to be computed: one pattern.json.
struct Pattern {
  std::string name;
  std::string file;
  std::string source;  ///< the file's text
  std::string summary;
  std::string family;
  std::vector<InputSpec> inputs;
  std::vector<Statement> reference;
  Names outputs;
  Location outputs_where;
  std::vector<Point> points;  ///< the real sizes, then the checks
  std::optional<Formula> bytes_read;
  std::optional<Formula> bytes_written;
  std::optional<Formula> flops;
  bool tf32 = false;  ///< whether f32 matrix products may round their operands to TF32
  /// What wrote it, if no person did. Such a pattern may have no checks, or outputs that are constant.
  std::string origin;
};

Pattern parse_pattern(const std::string& name, const std::string& file, const std::string& source);

/// Changes with what is computed at the point, and not with spacing, the summary or the other points.
std::string point_hash(const Pattern& pattern, const Point& point);

}  // namespace isokern
