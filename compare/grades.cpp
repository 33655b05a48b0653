#include "compare/grades.hpp"

namespace isokern {
namespace {

constexpr double kAtFloorShare = 0.05;

enum GradeIndex { kGood, kAtFloor, kBadOracle, kNumericsWorse };

}  // namespace

Yardstick::Yardstick(std::vector<Result> results) : owned_(std::move(results)) {
  for (const Result& result : owned_) add(result);
}

Yardstick::Yardstick(const Store& store, const Side& side, std::string_view port) {
  const bool already_read = side.query.ports.empty() || contains(side.query.ports, port);
  if (!already_read) owned_ = results_beside(store, side, std::string(port));
  for (const Result& result : already_read ? side.results : owned_) {
    if (result.port == port) add(result);
  }
}

void Yardstick::add(const Result& result) { by_point_.insert({{result.pattern, result.point}, &result}); }

const Result* Yardstick::beside(const Result& result) const {
  const auto [first, last] = by_point_.equal_range({result.pattern, result.point});
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second->conditions.device == result.conditions.device) return entry->second;
  }
  return first == last ? nullptr : first->second;
}

std::optional<double> Yardstick::time_beside(const Result& result, const PairingRules& rules) const {
  const Result* own = beside(result);
  if (!own) return std::nullopt;
  const Pair pair = make_pair_of(own, &result, rules);
  return pair.comparable() ? pair.base.time_us() : std::nullopt;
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
  const Pair pair = make_pair_of(&result, rival, rules);
  if (!pair.comparable()) return {};
  const bool close = within(pair.base.timing->us, pair.other.timing->us, kAtFloorShare);
  return {std::string(kGrades[close            ? kAtFloor
                              : pair.ratio > 1 ? kGood
                                               : kBadOracle]),
          pair.other.time_us(), pair.ratio};
}

}  // namespace isokern
