#include "compare/timing.hpp"

#include <algorithm>

#include "compare/statistics.hpp"
#include "corpus/support/estimators.hpp"

namespace isokern {
namespace {

std::optional<double> usable(std::optional<double> us) {
  return us && is_usable_time(*us) ? us : std::nullopt;
}

std::optional<double> median_of_rounds(const std::vector<double>& rounds) {
  if (rounds.empty() || !std::ranges::all_of(rounds, is_usable_time)) return std::nullopt;
  return median(rounds);
}

std::optional<Timing> with_spread(std::optional<double> us, const std::vector<double>& rounds) {
  if (!us) return std::nullopt;
  const bool has_spread = rounds.size() > 1 && std::ranges::all_of(rounds, is_usable_time);
  return Timing{*us, has_spread ? std::optional(log_spread(rounds)) : std::nullopt};
}

}  // namespace

const std::vector<float>& samples_in(const Samples& samples, const TimeChoice& choice) {
  return choice.metric == "span" ? samples.span_us : samples.kernel_us;
}

const std::vector<double>& round_medians_of(const Result& result, const TimeChoice& choice) {
  return choice.metric == "span" ? result.round_span_us : result.round_kernel_us;
}

std::string estimator_in_words(const TimeChoice& choice) {
  return choice.estimator == "min" ? "minimum" : choice.estimator;
}

std::optional<double> time_of(const Result& result, const TimeChoice& choice) {
  if (result.status != Status::ok) return std::nullopt;
  const std::string& stored = result.conditions.estimator;
  // Another tool's time, whatever its estimator, stands in for a typical time and never for a minimum.
  const bool is_foreign = stored != "midmean" && stored != "median" && stored != "min";
  const bool stands_in = is_foreign && choice.estimator != "min";
  if (stored == choice.estimator || stands_in)
    return usable(choice.metric == "span" ? result.span_us : result.kernel_us);
  if (choice.estimator == "median") return median_of_rounds(round_medians_of(result, choice));
  const std::vector<float>& samples = samples_in(result.samples, choice);
  if (samples.empty() || !std::ranges::all_of(samples, is_usable_time)) return std::nullopt;
  return choice.estimator == "min" ? std::ranges::min(samples) : midmean(samples);
}

std::optional<Timing> timing_of(const Result& result, const TimeChoice& choice) {
  return with_spread(time_of(result, choice), round_medians_of(result, choice));
}

std::optional<Timing> control_of(const Result& result) {
  return with_spread(median_of_rounds(result.round_control_us), result.round_control_us);
}

bool within(double a_us, double b_us, double share) {
  // 105 against 100 is within 5%, however the last bit of either was rounded.
  constexpr double kRounding = 1e-12;
  return std::max(a_us, b_us) <= std::min(a_us, b_us) * (1 + share + kRounding);
}

}  // namespace isokern
