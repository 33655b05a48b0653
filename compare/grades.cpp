#include "compare/grades.hpp"

namespace isokern {
namespace {

constexpr double kAtFloorShare = 0.05;

enum GradeIndex { kGood, kAtFloor, kBadOracle, kNumericsWorse };

std::optional<double> paired_time(const Result* rival, const Result& result, const PairingRules& rules) {
  if (!rival || obstacle_between(*rival, result, rules.mix_conditions) != Obstacle::none) return std::nullopt;
  return time_of(*rival, rules.time);
}

/// A yardstick may come from an older run than the sides, which stored medians.
PairingRules shared_with(const Result* rival, PairingRules rules) {
  if (rival && rules.time.estimator == "midmean" && !time_of(*rival, rules.time))
    rules.time.estimator = "median";
  return rules;
}

}  // namespace

Yardstick::Yardstick(std::vector<Result> results) : owned_(std::move(results)) {
  for (const Result& result : owned_) by_point_.insert(&result);
}

Yardstick::Yardstick(const Store& store, const Side& side, std::string_view port) {
  const bool already_read = side.query.ports.empty() || contains(side.query.ports, port);
  if (!already_read) owned_ = results_beside(store, side, std::string(port));
  for (const Result& result : already_read ? side.results : owned_) {
    if (result.port == port) by_point_.insert(&result);
  }
}

size_t Yardstick::ByPoint::operator()(const Result* result) const {
  const std::hash<std::string> hash;
  return 31 * hash(result->pattern) + hash(result->point);
}

bool Yardstick::ever_passed() const {
  return std::ranges::any_of(by_point_, [](const Result* result) { return result->status == Status::ok; });
}

const Result* Yardstick::beside(const Result& result) const {
  const auto [first, last] = by_point_.equal_range(&result);
  const auto found = std::find_if(
      first, last, [&](const Result* own) { return own->conditions.device == result.conditions.device; });
  return first == last ? nullptr : *(found == last ? first : found);
}

std::optional<double> Yardstick::time_beside(const Result& result, const PairingRules& rules) const {
  const Result* rival = beside(result);
  return paired_time(rival, result, shared_with(rival, rules));
}

GivenGrade grade_of(const Result& result, const Yardstick& baseline, const Yardstick& compiled,
                    const PairingRules& rules) {
  if (result.status == Status::imprecise) {
    const Result* rival = compiled.beside(result);
    const bool rival_passed = rival && rival->status == Status::ok && same_pattern(*rival, result);
    return {std::string(rival_passed ? kGrades[kNumericsWorse] : "")};
  }
  const Result* rival = baseline.beside(result);
  if (!rival || (rival->port == result.port && rival->run == result.run)) return {};
  const PairingRules shared = shared_with(rival, rules);
  const std::optional<double> own_us = time_of(result, shared.time);
  const std::optional<double> rival_us = paired_time(rival, result, shared);
  if (!own_us || !rival_us) return {};
  const GradeIndex grade = within(*own_us, *rival_us, kAtFloorShare) ? kAtFloor
                           : *own_us < *rival_us                     ? kGood
                                                                     : kBadOracle;
  return {std::string(kGrades[grade]), rival_us, *rival_us / *own_us};
}

}  // namespace isokern
