#pragma once

#include <string>

namespace isokern {

struct TimerSettings {
  std::string timer = "cupti";        ///< or "events"
  std::string cache_state = "cold";   ///< or "warm"
  std::string estimator = "midmean";  ///< or "median" or "min"
  int warmup = 10;
  int rep = 40;  ///< samples in a round
  int rounds = 5;
  double precision = 0;  ///< the half-width of the 95% interval to sample down to, as a share; 0 for none
  double time_limit_seconds = 10;  ///< for the extra rounds that `precision` asks of one point
  double turn_limit_seconds =
      1;  ///< a port so slow that a round would take longer gets fewer samples in each
};

}  // namespace isokern
