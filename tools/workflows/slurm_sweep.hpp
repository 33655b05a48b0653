#pragma once

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {

/// A sweep as a Slurm job array, a task for each shard.
struct SlurmSweep {
  fs::path db;
  std::string name;
  bool resume = false;
  Names arguments;  ///< of `isokern sweep`, without those that differ from task to task
  int shards = 8;
  int retries = 2;  ///< for each shard
  Names sbatch_options;
};

/// Submits the shards, waits for them, submits again those that were lost, and merges their stores into `db`,
/// also after Ctrl-C, which cancels them. Returns whether every shard was finished; what kept one from that
/// is logged.
bool sweep_on_slurm(const SlurmSweep& sweep);

}  // namespace isokern
