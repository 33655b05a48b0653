#pragma once

#include "tools/command.hpp"

namespace isokern {

Command bundle_command();
Command merge_command();
Command setup_command();
Command completion_command();
/// Hidden: what the completion scripts ask.
Command complete_command();

}  // namespace isokern
