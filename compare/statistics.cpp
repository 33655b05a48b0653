#include "compare/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "corpus/support/intervals.hpp"

namespace isokern {
namespace {

/// How many times what the rounds predict the noise between two runs may be.
constexpr double kUnseenNoise = 2;

struct Cluster {
  double sum = 0;
  double count = 0;
  double noise = 0;  ///< of `sum`, if the errors of its points all move together
};

std::unordered_map<std::string_view, Cluster> by_pattern(std::span<const LogRatio> ratios) {
  std::unordered_map<std::string_view, Cluster> clusters;
  for (const LogRatio& ratio : ratios) {
    Cluster& cluster = clusters[ratio.pattern];
    cluster.sum += ratio.value;
    cluster.noise += ratio.noise;
    ++cluster.count;
  }
  return clusters;
}

std::vector<double> all(std::span<const LogRatio> ratios, double LogRatio::* member) {
  std::vector<double> values;
  for (const LogRatio& ratio : ratios) values.push_back(ratio.*member);
  return values;
}

struct StandardError {
  double value = 0;
  double degrees_of_freedom = 0;
};

/// The jackknife, leaving out one pattern at a time. The points of a pattern share a kernel, so fifty of them
/// are not fifty pieces of evidence.
StandardError error_across_patterns(std::span<const LogRatio> ratios) {
  const auto clusters = by_pattern(ratios);
  if (clusters.size() < 2) return {};
  const double centre = mean(all(ratios, &LogRatio::value));
  const auto patterns = static_cast<double>(clusters.size());
  double squares = 0;
  for (const auto& [pattern, cluster] : clusters) {
    squares += std::pow(
        (cluster.sum - cluster.count * centre) / (static_cast<double>(ratios.size()) - cluster.count), 2);
  }
  return {std::sqrt(squares * (patterns - 1) / patterns), patterns - 1};
}

/// The patterns' scatter is noise only as far as noise could explain it: otherwise one kernel that became ten
/// times slower would widen the interval enough to hide itself. It is at least what independent points give.
double measurement_error(std::span<const LogRatio> ratios, double scatter) {
  double independent = 0;
  double together = 0;
  for (const LogRatio& ratio : ratios) independent += ratio.noise * ratio.noise;
  for (const auto& [pattern, cluster] : by_pattern(ratios)) together += cluster.noise * cluster.noise;
  const auto points = static_cast<double>(ratios.size());
  const double own =
      std::clamp(scatter, std::sqrt(independent) / points, kUnseenNoise * std::sqrt(together) / points);
  return std::hypot(own, median(all(ratios, &LogRatio::shift)));
}

double half_width(const StandardError& error) {
  if (error.degrees_of_freedom == 0) return 0;
  return error.value * student_95(error.degrees_of_freedom);
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Shamos's estimator: the median distance between two values. A ratio is such a distance, and needs no
// logarithm until the median is found.
double log_spread(std::span<const double> times) {
  constexpr double kMedianDistanceOfNormals = 0.9539;
  constexpr size_t kMostTimes = 32;
  const size_t step = (times.size() + kMostTimes - 1) / kMostTimes;
  std::array<double, kMostTimes * kMostTimes / 2> ratios;
  size_t count = 0;
  for (size_t i = 0; i < times.size(); i += step) {
    for (size_t j = 0; j < i; j += step)
      ratios.at(count++) = std::max(times[i], times[j]) / std::min(times[i], times[j]);
  }
  return std::log(median_in_place(std::span(ratios).first(count))) / kMedianDistanceOfNormals;
}

Estimate estimate_geomean(std::span<const LogRatio> ratios) {
  const double centre = mean(all(ratios, &LogRatio::value));
  const double drift = mean(all(ratios, &LogRatio::drift));
  // Luck has the same sign at every point, so no number of them averages it away.
  const double base_luck = mean(all(ratios, &LogRatio::base_luck));
  const double other_luck = mean(all(ratios, &LogRatio::other_luck));
  // A kernel may have followed the control's drift wholly or not at all, so an interval spans both.
  const auto interval = [&](double half) {
    return Interval{std::exp(centre - half - std::max(drift, 0.0) - base_luck),
                    std::exp(centre + half - std::min(drift, 0.0) + other_luck)};
  };
  const StandardError scatter = error_across_patterns(ratios);
  const double noise = kZ95 * measurement_error(ratios, scatter.value);
  return {.geomean = std::exp(centre),
          .remeasured = interval(noise),
          .resampled = interval(std::max(noise, half_width(scatter))),
          .drift = std::exp(drift)};
}

double geomean_by_pattern(std::span<const LogRatio> ratios) {
  std::vector<double> means;
  for (const auto& [pattern, cluster] : by_pattern(ratios)) means.push_back(cluster.sum / cluster.count);
  return std::exp(mean(means));
}

}  // namespace isokern
