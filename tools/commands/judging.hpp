#pragma once

#include "tools/command.hpp"

namespace isokern {

Command export_command();

}  // namespace isokern
