#pragma once

#include "corpus/pattern.hpp"
#include "corpus/port.hpp"
#include "corpus/support/files.hpp"

// A corpus on disk: a folder of pattern folders.
namespace isokern {

/// The folders of the patterns whose names match any of the globs (all, for none), by name. A glob that
/// matches nothing is an error.
std::vector<fs::path> find_patterns(const fs::path& corpus, const Names& globs);

Pattern load_pattern(const fs::path& folder);

/// The ports in a pattern's folder, by name. One that cannot be read is returned with its `error`.
std::vector<Port> load_ports(const fs::path& folder);

}  // namespace isokern
