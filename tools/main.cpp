#include <iostream>

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"
#include "runner/system/interrupt.hpp"
#include "tools/commands/shipping.hpp"

std::vector<isokern::Command> isokern::all_commands() {
  std::vector<Command> commands = measuring_commands();
  for (Command& command : judging_commands()) commands.push_back(std::move(command));
  commands.insert(commands.end(), {bundle_command(), merge_command(), setup_command(), completion_command(),
                                   complete_command()});
  return commands;
}

int main(int argc, char** argv) {
  using namespace isokern;
  try {
    const ExitCode code = run_command_line(argc, argv, all_commands());
    if (!std::cout.flush()) fail("the output could not be written");
    return code;
  } catch (const Interrupted&) {
    log::warn("interrupted; what was measured is stored, and 'sweep --resume' with its --name does the rest");
    return kExitInterrupted;
  } catch (const std::exception& error) {
    log::set_status_line("");
    log::write(log::Level::error, error.what());
    return kExitCannotRun;
  }
}
