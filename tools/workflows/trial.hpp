#pragma once

#include "tools/workflows/recording.hpp"

// What `isokern.compare` and `isokern.assert_matches` do, once Python has written their files.
namespace isokern {

/// One tuple of example tensors.
struct TrialPoint {
  fs::path pattern;  ///< a folder, whose pattern has this one point
  Examples examples;
};

struct Trial {
  std::vector<TrialPoint> points;
  std::vector<std::pair<std::string, fs::path>> candidates;  ///< each one's name and port
  Names beside;                                              ///< series that isokern makes itself
  std::optional<RunRequest> run;                             ///< nothing to gate only
  uint64_t seed = 0;
};

/// The results, point by point. The session's workers are kept for the next trial.
std::vector<Result> run_trial(const Trial& trial, Session& session);

}  // namespace isokern
