#pragma once

#include "corpus/pattern/pattern.hpp"
#include "corpus/plan/port.hpp"
#include "corpus/support/files.hpp"

// A corpus on disk: a folder of pattern folders.
namespace isokern {

/// The folders of the patterns whose names match any of the globs (all, for none), by name. A glob that
/// matches nothing is an error.
std::vector<fs::path> find_patterns(const fs::path& corpus, const Names& globs);

Pattern load_pattern(const fs::path& folder);

/// The ports in a pattern's folder, by name. One that cannot be read is returned with its `error`.
std::vector<Port> load_ports(const fs::path& folder);

/// Whether a word on the command line is the path of a port, and not the name of a series.
bool is_port_path(const std::string& word);

/// A port from anywhere. Throws if there is no such file; any other fault is the port's `error`.
Port load_port_file(const fs::path& file);

inline bool has_port_extension(const fs::path& path) {
  return contains(Names{".cu", ".py", ".rs", ".ptx", ".cubin", ".plan"}, path.extension().string());
}

}  // namespace isokern
