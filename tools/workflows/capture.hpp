#pragma once

#include "tools/workflows/corpus_import.hpp"

namespace isokern {

struct ModelCapture {
  Names files;  ///< each has a function build() that returns a model and its inputs
  fs::path out;
  fs::path cache;
  bool backward = false;
  bool whole = false;  ///< whether each model is one pattern, with its products
  bool force = false;  ///< whether the edits to a pattern since its capture are dropped
};

/// Of a model that is captured whole: only letters, digits and '_'.
std::string pattern_name(std::string model);

/// Adds the models' fusible regions to a corpus. A model that is captured again gets its counts anew.
/// A file that cannot be captured is refused under its own name, and keeps the counts that it had.
std::vector<Conversion> capture_models(const ModelCapture& request);

/// Captures each file whole, as the pattern of its name.
std::vector<Conversion> capture_problems(const std::map<std::string, fs::path>& files,
                                         const CorpusImport& import);

}  // namespace isokern
