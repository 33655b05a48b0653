#pragma once

#include <string_view>

namespace isokern {

std::string_view version();

}  // namespace isokern
