#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

// From samples to one time. Each function needs at least one value.
namespace isokern {

/// Reorders the values.
template <typename Number>
double median_in_place(std::span<Number> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  const double upper = *middle;
  return values.size() % 2 == 1 ? upper
                                : std::midpoint<double>(*std::max_element(values.begin(), middle), upper);
}

template <typename Number = double>
double median(std::vector<Number> values) {
  return median_in_place(std::span(values));
}

/// Half the 95% interval of a time, as a share of it, from its rounds' medians: the samples within a round
/// are not independent. Infinite with one round.
inline double relative_half_width(const std::vector<double>& round_medians) {
  constexpr std::array kStudent{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  const size_t count = round_medians.size();
  if (count < 2) return std::numeric_limits<double>::infinity();
  const auto n = static_cast<double>(count);
  const double mean = std::accumulate(round_medians.begin(), round_medians.end(), 0.0) / n;
  double squares = 0;
  for (const double value : round_medians) squares += (value - mean) * (value - mean);
  const double quantile = count - 2 < kStudent.size() ? kStudent.at(count - 2) : 1.96 + 2.7 / (n - 1);
  return quantile * std::sqrt(squares / (n - 1) / n) / mean;
}

}  // namespace isokern
