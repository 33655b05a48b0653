#pragma once

#include <map>
#include <optional>
#include <set>

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

// The little that is asked of Slurm: sbatch, squeue and scancel. Accounting is not needed.
namespace isokern::slurm {

/// Throws unless its commands are on the PATH.
void require_commands();

/// Submits the script as an array, and gives the job's id. Task K's output is appended to K.log beside the
/// script.
std::string submit(const fs::path& script, const std::set<int>& tasks, const Names& options);

/// For each task of these jobs that is still in the queue, whether it is running. Nothing if Slurm does not
/// answer.
std::optional<std::map<int, bool>> queued_tasks(const Names& jobs);

void cancel(const Names& jobs);

}  // namespace isokern::slurm
