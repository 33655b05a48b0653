#pragma once

#include <map>
#include <string_view>

namespace isokern {

/// Files compiled into the binary by `isokern_embed()` in CMake: path from the project's root, and text.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace isokern
