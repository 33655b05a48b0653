#pragma once

#include "corpus/support/strings.hpp"
#include "runner/store/records.hpp"

namespace isokern {

struct ImportOptions {
  std::string port;     ///< renames the series of a file that has one
  std::string pattern;  ///< likewise its pattern
  std::string decimal;  ///< "point" or "comma"; empty to tell from the file
};

struct Import {
  std::vector<Result> results;
  Names formats;
  Names warnings;
};

/// Reads other tools' results, and our own exports, telling the format from the content. Every `ok` result
/// has a usable time, and no two have the same names. Anything else is an Error that names file, line and
/// cause.
Import import_files(const Names& paths, const ImportOptions& options);

}  // namespace isokern
