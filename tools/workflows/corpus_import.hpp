#pragma once

#include <functional>

#include "corpus/pattern/pattern.hpp"
#include "corpus/support/files.hpp"

// Turning folders of regions into a corpus.
namespace isokern {

/// What became of one region.
struct Conversion {
  enum class Outcome { written, unchanged, refused };

  std::string name;
  Outcome outcome = Outcome::refused;
  std::string reason;
  int64_t points = 0;
  int64_t checks = 0;
  Names ports;
};

std::string_view name_of(Conversion::Outcome outcome);

struct CorpusImport {
  fs::path checkout;
  fs::path out;
  fs::path cache;
  Names patterns;  ///< names or globs; none for all
  bool with_ports = false;
  bool force = false;  ///< whether files that differ are replaced
};

/// Converts a checkout of any kind that read_checkout() knows. A pattern is written whole or not at all.
std::vector<Conversion> import_corpus(const CorpusImport& request);

/// Calls `convert` with each folder, on every core. An Error from it refuses that folder alone.
std::vector<Conversion> convert_each(const std::vector<fs::path>& folders,
                                     const std::function<Conversion(const fs::path&)>& convert);

Conversion conversion_of(const Pattern& pattern, bool changed);

}  // namespace isokern
