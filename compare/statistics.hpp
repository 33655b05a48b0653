#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "corpus/support/estimators.hpp"

// The arithmetic of ratios. It is done on their logarithms, where twice as fast and twice as slow cancel.
namespace isokern {

/// Standard deviations that hold 95% of a normal distribution.
inline constexpr double kZ95 = 1.959964;

/// It needs at least one value.
double mean(std::span<const double> values);

/// The standard deviation of the logarithms of two or more times, estimated so that one spoiled time in five
/// barely moves it.
double log_spread(std::span<const double> times);

/// One ratio, with what is known of its error.
struct LogRatio {
  std::string_view pattern;
  double value = 0;
  double noise = 0;  ///< its standard deviation if it were measured again
  double drift = 0;  ///< the same logarithm for the control kernel
  double shift = 0;  ///< the standard deviation of an error that it shares with every other point
  /// How far it may be too high, and too low, because a side is the least of several times that are alike.
  double base_luck = 0;
  double other_luck = 0;
};

struct Interval {
  double low = 0;
  double high = 0;
};

/// A geomean and its two 95% intervals, which answer different questions.
struct Estimate {
  double geomean = 0;
  /// Where it would lie if these very points were measured again.
  Interval remeasured;
  /// Where it would lie for other patterns like these. Never the narrower; with one pattern, the same.
  Interval resampled;
  double drift = 1;  ///< the geomean of the control kernel's ratios
};

Estimate estimate_geomean(std::span<const LogRatio> ratios);

/// The geomean of the patterns' geomeans.
double geomean_by_pattern(std::span<const LogRatio> ratios);

}  // namespace isokern
