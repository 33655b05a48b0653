#pragma once

#include <string>

#include "runner/store/sqlite.hpp"

namespace isokern {

/// Opens a store and brings its schema up to date. A file that is not a store, or that a newer version
/// wrote, is refused before anything touches it.
sql::Database open_store(const std::string& path, bool writable);

}  // namespace isokern
