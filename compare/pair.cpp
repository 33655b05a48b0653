#include "compare/pair.hpp"

#include <cmath>
#include <set>

namespace isokern {
namespace {

/// The tie of times that come without rounds.
constexpr double kAssumedTieShare = 0.05;

/// The narrowest tie. Rounds share one process and one placement of the data, and can agree to the last tick
/// of the timer while the next run reads otherwise.
constexpr double kLeastTieShare = 0.01;

/// The standard deviation of a shift of a whole run that the control kernel does not show.
constexpr double kRunShift = 0.002;

struct Condition {
  std::string_view name;
  std::string Conditions::* value;
};

constexpr std::array<Condition, 3> kConditions{{{"device", &Conditions::device},
                                                {"timer", &Conditions::timer},
                                                {"cache state", &Conditions::cache_state}}};

/// The rounds of a run are not independent, so their spread is not divided by the root of their number: a run
/// counts as one observation.
double noise_of(const Timing& base, const Timing& other) {
  const double measured = std::hypot(base.spread.value_or(0), other.spread.value_or(0));
  const double least = std::log1p(base.spread && other.spread ? kLeastTieShare : kAssumedTieShare) / kZ95;
  return std::hypot(measured, least);
}

double drift_between(const Entry& base, const Entry& other) {
  // Under other conditions the control differs for a reason, and that is not drift.
  const bool alike = differences(base.result->conditions, other.result->conditions).empty();
  return base.control && other.control && alike ? std::log(other.control->us / base.control->us) : 0;
}

/// No number of points averages away what moves a whole run. With no control kernel to watch for it, as on
/// the host, a run may move as much as its rounds do.
double shift_between(const Entry& base, const Entry& other) {
  if (base.result->run == other.result->run) return 0;
  if (base.control && other.control) return kRunShift;
  return std::hypot(kRunShift, base.timing->spread.value_or(0), other.timing->spread.value_or(0));
}

double measured_tie_share(const LogRatio& ratio) {
  const bool drifted_that_way = (ratio.drift > 0) == (ratio.value > 0);
  return std::expm1(kZ95 * ratio.noise + (drifted_that_way ? std::abs(ratio.drift) : 0));
}

Entry entry_of(const Result* result, const TimeChoice& choice) {
  return result ? Entry{result, timing_of(*result, choice), control_of(*result), result->given} : Entry{};
}

/// The results of each side at one point: one for each kind of device, and for each series that may be
/// fastest.
struct Candidates {
  std::vector<const Result*> base;
  std::vector<const Result*> other;
  const Result* outdated_base = nullptr;
  const Result* outdated_other = nullptr;
};

/// Removes and returns the result on that device, or without a device any result; null if there is none.
const Result* take(std::vector<const Result*>& results, const std::string* device = nullptr) {
  const auto found = std::ranges::find_if(
      results, [&](const Result* result) { return !device || result->conditions.device == *device; });
  if (found == results.end()) return nullptr;
  const Result* result = *found;
  results.erase(found);
  return result;
}

/// Leaves one result for each kind of device. A time of another version of the pattern does not hide
/// those that do pair. One under other conditions does, since it may well be the fastest.
void keep_fastest(std::vector<const Result*>& own, const std::vector<const Result*>& rivals,
                  const PairingRules& rules) {
  std::ranges::stable_sort(own, {}, [&](const Result* result) {
    const std::optional<double> us = time_of(*result, rules.time);
    const bool pairs = std::ranges::any_of(rivals, [&](const Result* rival) {
      return time_of(*rival, rules.time) && same_pattern(*result, *rival);
    });
    return std::tuple(!us, !pairs, us, result->status == Status::unsupported);
  });
  std::set<std::string_view> devices;
  std::erase_if(own, [&](const Result* result) { return !devices.insert(result->conditions.device).second; });
}

/// The least of several times that noise could reorder is too low on average, by less than that noise.
double luck_of(const Entry& winner, const std::vector<const Result*>& field, double noise,
               const TimeChoice& time) {
  const auto is_close = [&](const Result* result) {
    const std::optional<double> us = time_of(*result, time);
    return result != winner.result && result->conditions.device == winner.result->conditions.device && us &&
           std::abs(std::log(*us / winner.timing->us)) <= kZ95 * noise;
  };
  return std::ranges::any_of(field, is_close) ? noise : 0;
}

/// Narrows each side that takes the fastest, and returns all that those sides had.
Candidates choose_fastest(Candidates& candidates, const Sides& sides, const PairingRules& rules) {
  Candidates field;
  if (sides.base.takes_fastest) {
    field.base = candidates.base;
    keep_fastest(candidates.base, candidates.other, rules);
  }
  if (sides.other.takes_fastest) {
    field.other = candidates.other;
    keep_fastest(candidates.other, candidates.base, rules);
  }
  return field;
}

void allow_for_luck(Pair& pair, const Candidates& field, const TimeChoice& time) {
  if (!pair.comparable()) return;
  LogRatio& ratio = pair.log_ratio;
  ratio.base_luck = luck_of(pair.base, field.base, ratio.noise, time);
  ratio.other_luck = luck_of(pair.other, field.other, ratio.noise, time);
}

}  // namespace

std::string_view name_of(Standing standing) {
  constexpr std::array<std::string_view, 3> kNames{"faster", "tied", "slower"};
  return kNames.at(static_cast<size_t>(standing));
}

const Result& Pair::named() const {
  if (other.result || base.result) return other.result ? *other.result : *base.result;
  return other.outdated ? *other.outdated : *base.outdated;
}

Standing standing_of(const Estimate& estimate) {
  if (estimate.remeasured.low > 1) return Standing::slower;
  return estimate.remeasured.high < 1 ? Standing::faster : Standing::tied;
}

std::vector<Difference> differences(const Conditions& base, const Conditions& other) {
  std::vector<Difference> found;
  for (const auto& [name, value] : kConditions) {
    const bool both_known = !(base.*value).empty() && !(other.*value).empty();
    if (both_known && base.*value != other.*value) found.push_back({name, base.*value, other.*value});
  }
  return found;
}

bool same_pattern(const Result& a, const Result& b) {
  return a.pattern_hash == b.pattern_hash || a.pattern_hash.empty() || b.pattern_hash.empty();
}

bool has_unrecorded_conditions(const Pair& pair) {
  return std::ranges::any_of(kConditions, [&](const Condition& condition) {
    return (pair.base.result->conditions.*condition.value).empty() !=
           (pair.other.result->conditions.*condition.value).empty();
  });
}

Obstacle obstacle_between(const Result& base, const Result& other, bool mix_conditions) {
  if (!same_pattern(base, other)) return Obstacle::pattern_changed;
  const bool one_on_host = is_stand_in(base.conditions.device) != is_stand_in(other.conditions.device);
  if (one_on_host) return Obstacle::host_and_gpu;
  const bool alike = differences(base.conditions, other.conditions).empty();
  return alike || mix_conditions ? Obstacle::none : Obstacle::other_conditions;
}

Pair make_pair_of(const Result* base, const Result* other, const PairingRules& rules) {
  Pair pair{entry_of(base, rules.time), entry_of(other, rules.time)};
  if (!pair.base.timing || !pair.other.timing) return pair;
  pair.obstacle = obstacle_between(*base, *other, rules.mix_conditions);
  if (!pair.comparable()) return pair;

  const Timing& before = *pair.base.timing;
  const Timing& after = *pair.other.timing;
  pair.ratio = after.us / before.us;
  pair.log_ratio = {.pattern = base->pattern,
                    .value = std::log(pair.ratio),
                    .noise = noise_of(before, after),
                    .drift = drift_between(pair.base, pair.other),
                    .shift = shift_between(pair.base, pair.other)};
  pair.tie_share = rules.tie_share.value_or(measured_tie_share(pair.log_ratio));
  if (!within(before.us, after.us, pair.tie_share))
    pair.standing = pair.ratio > 1 ? Standing::slower : Standing::faster;
  return pair;
}

bool pairs_by_port(const Sides& sides) { return !sides.base.is_one_series() || !sides.other.is_one_series(); }

std::vector<Pair> pair_up(const Sides& sides, const PairingRules& rules) {
  const bool by_port = pairs_by_port(sides);
  std::map<std::array<std::string_view, 3>, Candidates> points;
  // A point's results are stored side by side, so the last place is a good hint for the next.
  auto last = points.end();
  const auto at = [&](const Result& result) -> Candidates& {
    last =
        points.try_emplace(last, {result.pattern, result.point, by_port ? result.port : std::string_view()});
    return last->second;
  };
  for (const Result& result : sides.base.results) at(result).base.push_back(&result);
  for (const Result& result : sides.other.results) at(result).other.push_back(&result);
  for (const Result& result : sides.base.outdated) at(result).outdated_base = &result;
  for (const Result& result : sides.other.outdated) at(result).outdated_other = &result;

  std::vector<Pair> pairs;
  pairs.reserve(points.size());
  for (auto& [key, candidates] : points) {
    const Candidates field = choose_fastest(candidates, sides, rules);
    std::vector<const Result*> unmatched;
    for (const Result* base : candidates.base) {
      if (const Result* other = take(candidates.other, &base->conditions.device)) {
        allow_for_luck(pairs.emplace_back(make_pair_of(base, other, rules)), field, rules.time);
      } else {
        unmatched.push_back(base);
      }
    }
    const auto add_unmatched = [&] {
      Pair& pair = pairs.emplace_back(make_pair_of(take(unmatched), take(candidates.other), rules));
      allow_for_luck(pair, field, rules.time);
      if (!pair.base.result) pair.base.outdated = candidates.outdated_base;
      if (!pair.other.result) pair.other.outdated = candidates.outdated_other;
    };
    const bool has_only_outdated = candidates.base.empty() && candidates.other.empty();
    if (has_only_outdated) add_unmatched();
    while (!unmatched.empty() || !candidates.other.empty()) add_unmatched();
  }
  return pairs;
}

}  // namespace isokern
