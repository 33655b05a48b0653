#pragma once

#include <map>
#include <string>

namespace isokern {

/// Counts of the instructions in a listing, as written: a loop's body counts once.
struct CodeSummary {
  /// Such as "global load" and, by width in bits, how many.
  std::map<std::string, std::map<int, int>> accesses;
  std::map<std::string, int> opcodes;
};

CodeSummary summarise_ptx(const std::string& ptx);
CodeSummary summarise_sass(const std::string& sass);

/// A few lines, each a comment in both languages.
std::string summary_text(const CodeSummary& summary);

}  // namespace isokern
