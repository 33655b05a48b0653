#include <iostream>

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"
#include "runner/system/interrupt.hpp"
#include "tools/command.hpp"

std::vector<isokern::Command> isokern::all_commands() {
  return {list_command(),     build_command(),   check_command(),      sweep_command(),
          tune_command(),     show_command(),    diff_command(),       profile_command(),
          selftest_command(), doctor_command(),  new_command(),        import_corpus_command(),
          capture_command(),  compare_command(), audit_command(),      report_command(),
          runs_command(),     export_command(),  import_command(),     bundle_command(),
          merge_command(),    setup_command(),   completion_command(), complete_command(),
          worker_command(),   nvrtc_command(),   python_command()};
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
