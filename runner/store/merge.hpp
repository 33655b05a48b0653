#pragma once

#include "corpus/support/files.hpp"
#include "runner/store/records.hpp"

namespace isokern {

/// What one run of a merged store brought.
struct MergedRun {
  std::string store;
  std::string run;
  int64_t added = 0;
  int64_t known = 0;  ///< results that were there already
  int64_t repeated =
      0;  ///< added where the run had one from another GPU of the same kind; readers see the newer
};

/// Adds to `target` all that it lacks of the sources' runs (or of the one named), results and tunings, or
/// else nothing. Runs of one name join, unless they were measured in ways that cannot be mixed.
std::vector<MergedRun> merge_stores(const fs::path& target, const std::vector<fs::path>& sources,
                                    const std::string& only_run = "");

/// The first flag, among those that must be the same throughout a run, in which two runs differ.
std::optional<std::string> differing_setting(const Run& a, const Run& b);

}  // namespace isokern
