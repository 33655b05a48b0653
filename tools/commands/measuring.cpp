#include "tools/command.hpp"

namespace isokern {

std::vector<Command> measuring_commands() { return {}; }

}  // namespace isokern
