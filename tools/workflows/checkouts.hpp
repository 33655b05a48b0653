#pragma once

#include <map>

#include "corpus/support/files.hpp"

// What other people's checkouts hold, as far as the names of their files tell.
namespace isokern {

inline constexpr const char* kRegions = "repros/canonical";

/// Files or folders, by the names of their patterns.
using Sources = std::map<std::string, fs::path>;

struct Checkout {
  enum class Kind {
    regions,     ///< better-benchmark's folders
    problems,    ///< KernelBench's Python files
    definitions  ///< the JSON files of flashinfer-bench or SOL-ExecBench
  };

  Kind kind = Kind::regions;
  Sources sources;
};

/// Throws if it is none of those, or is empty.
Checkout read_checkout(const fs::path& folder);

}  // namespace isokern
