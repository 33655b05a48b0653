#pragma once

#include "corpus/pattern/pattern.hpp"
#include "corpus/support/files.hpp"

namespace isokern {

/// The pattern of a folder that holds a repro.py and a shapes.json, and maybe a meta.json. Its `source` is
/// the pattern.json to be written. Throws if any point of it cannot be converted.
Pattern convert_region(const fs::path& folder, const std::string& origin, bool with_check = true);

}  // namespace isokern
