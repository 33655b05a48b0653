#include "tools/workflows/slurm_queue.hpp"

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"
#include "corpus/support/numbers.hpp"
#include "runner/system/interrupt.hpp"
#include "runner/system/locations.hpp"
#include "runner/system/process.hpp"

namespace isokern::slurm {

void require_commands() {
  for (const char* command : {"sbatch", "squeue", "scancel"}) {
    if (!find_program({command}))
      fail("--slurm needs {} on the PATH; run it on a cluster's login node", command);
  }
}

std::string submit(const fs::path& script, const std::set<int>& tasks, const Names& options) {
  // The user's options come between the one that they may replace and those that they may not.
  Names command{"sbatch", "--job-name=isokern"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(),
                 {"--parsable", "--array=" + join(tasks, ","), "--chdir=" + script.parent_path().string(),
                  "--output=%a.log", "--open-mode=append", "--no-requeue", script.string()});
  const DeferredInterrupts deferred;  // A job whose id was not heard could not be cancelled.
  const CommandResult result = run_command(command);
  for (const std::string& line : split(result.output, '\n')) {
    const std::string id = line.substr(0, line.find(';'));  // A site may print notices too.
    if (result.succeeded && parse_whole<uint64_t>(id)) return id;
  }
  fail("sbatch refused the job: {}", trim(result.output));
}

std::optional<std::map<int, bool>> queued_tasks(const Names& jobs) {
  // Not --jobs, which fails for a job that has ended just as it does when the controller is down.
  const CommandResult result =
      run_command({"squeue", "--me", "--all", "--noheader", "--array", "--format=%F %K %T"});
  if (!result.succeeded) {
    log::warn("squeue: {}", trim(result.output));
    return std::nullopt;
  }
  std::map<int, bool> tasks;
  for (const std::string& line : split(result.output, '\n')) {
    const Names fields = split(trim(line), ' ');
    if (fields.size() != 3 || !contains(jobs, fields[0])) continue;
    if (const std::optional<int> task = parse_whole<int>(fields[1])) tasks[*task] = fields[2] != "PENDING";
  }
  return tasks;
}

void cancel(const Names& jobs) {
  Names command{"scancel", "--quiet"};
  command.insert(command.end(), jobs.begin(), jobs.end());
  if (const CommandResult result = run_command(command); !result.succeeded)
    log::warn("cancel the jobs {} yourself; scancel said: {}", join(jobs), trim(result.output));
}

}  // namespace isokern::slurm
