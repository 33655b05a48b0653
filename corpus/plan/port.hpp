#pragma once

#include <memory>

#include "corpus/language/syntax.hpp"

namespace isokern {

/// One way of computing a pattern: a source file and the launch plan in its `//@` lines.
struct Port {
  std::string name;
  std::string file;
  std::string source;
  std::string compiler;
  std::vector<Statement> plan;
  /// For `binary`, the PTX or cubin that is launched.
  std::string image_file;
  std::string image;
  /// Why the file could not be read or parsed, which makes it a `compile_error` at every point.
  std::string error;
  std::string mirrored;  ///< the port that its `mirrors(...)` line names, if it has one
  std::string deferred;  ///< likewise for `defer_to(...)`
  /// That port, as it was found beside this one.
  std::shared_ptr<const Port> substitute;
};

/// Parses the plan and finds the compiler. Throws if either is at fault.
Port parse_port(const std::string& file, const std::string& source);

}  // namespace isokern
