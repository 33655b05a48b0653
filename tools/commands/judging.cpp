#include "tools/commands/judging.hpp"

namespace isokern {

std::vector<Command> judging_commands() { return {export_command()}; }

}  // namespace isokern
