#pragma once

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

// First drafts of patterns and ports. Each function returns the files that it wrote, and replaces none.
namespace isokern {

/// A pattern with a naive port that passes.
std::vector<fs::path> scaffold_pattern(const fs::path& corpus, const std::string& name);

const Names& scaffold_languages();

/// A port with the pattern's arguments and a plan, which compiles and writes nothing yet. An empty `language`
/// follows from the port's name.
std::vector<fs::path> scaffold_port(const fs::path& folder, const std::string& port, std::string language);

}  // namespace isokern
