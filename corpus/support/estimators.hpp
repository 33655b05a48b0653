#pragma once

#include <algorithm>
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

/// The mean of the middle half. Like a median it ignores the outliers, but it can fall between two steps of a
/// clock. A value that straddles a quartile counts by its part inside.
template <typename Number = double>
double midmean(std::vector<Number> values) {
  std::ranges::sort(values);
  const double quarter = static_cast<double>(values.size()) / 4;
  const double middle = values[values.size() / 2];  // Adding only differences keeps equal values exact.
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto start = static_cast<double>(i);
    const double inside = std::min(start + 1, 3 * quarter) - std::max(start, quarter);
    if (inside > 0) sum += inside * (values[i] - middle);
  }
  return middle + sum / (2 * quarter);
}

}  // namespace isokern
