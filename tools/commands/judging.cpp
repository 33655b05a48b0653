#include "tools/command.hpp"

namespace isokern {

std::vector<Command> judging_commands() { return {}; }

}  // namespace isokern
