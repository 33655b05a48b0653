#pragma once

#include "runner/store/records.hpp"

namespace isokern {

/// Which of a result's times to use.
struct TimeChoice {
  std::string metric = "kernel";  ///< or "span"
  std::string estimator =
      "median";  ///< or "midmean" or "min", which need the samples unless they were stored
};

struct Timing {
  double us = 0;
  /// The standard deviation of its logarithm from round to round; unknown with fewer than two rounds.
  std::optional<double> spread;
};

/// Whether a time may enter a ratio: positive, and of a size that keeps every ratio finite.
inline bool is_usable_time(double us) { return us > 1e-9 && us < 1e15; }

/// "minimum" for "min".
std::string estimator_in_words(const TimeChoice& choice);

/// Nothing, unless the result is `ok` and has a usable time of that kind.
std::optional<double> time_of(const Result& result, const TimeChoice& choice);
std::optional<Timing> timing_of(const Result& result, const TimeChoice& choice);

/// Of the control kernel that took turns with the result.
std::optional<Timing> control_of(const Result& result);

const std::vector<float>& samples_in(const Samples& samples, const TimeChoice& choice);
const std::vector<double>& round_medians_of(const Result& result, const TimeChoice& choice);

/// Whether two times differ by at most this share of the smaller. It is the same either way round.
bool within(double a_us, double b_us, double share);

}  // namespace isokern
