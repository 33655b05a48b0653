#include "tools/store_options.hpp"

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

/// In the order of `Format`.
const Names kFormatNames{"table", "json", "csv", "markdown"};

}  // namespace

Option db_option(std::string& target) {
  if (target.empty()) target = "isokern.db";
  return {"--db", "The store of results", &target, "FILE"};
}

Option format_option(std::string& target) {
  if (target.empty()) target = kFormatNames.front();
  return {"--format", "How to print the results", &target, "FORMAT", kFormatNames};
}

Format format_named(std::string_view name) {
  const auto found = std::ranges::find(kFormatNames, name);
  if (found == kFormatNames.end()) fail("unknown format '{}'{}", name, suggestion(name, kFormatNames));
  return static_cast<Format>(found - kFormatNames.begin());
}

}  // namespace isokern
