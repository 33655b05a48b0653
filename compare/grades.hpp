#pragma once

#include <unordered_set>

#include "compare/pair.hpp"

namespace isokern {

/// Best first. An imported result may have any other.
inline constexpr std::array<std::string_view, 4> kGrades{"GOOD", "AT_FLOOR", "BAD_ORACLE",
                                                         "NUMERICS_WORSE_THAN_COMPILED"};

/// What ports are measured against by default, in order of preference.
inline constexpr std::array<std::string_view, 2> kBaselines{"compile", "floor"};

/// One series, by point.
class Yardstick {
 public:
  Yardstick() = default;
  explicit Yardstick(std::vector<Result> results);
  /// The series `port` where `side` was measured. It may point into `side`.
  Yardstick(const Store& store, const Side& side, std::string_view port);
  Yardstick(Yardstick&&) = default;
  Yardstick& operator=(Yardstick&&) = default;

  bool ever_passed() const;
  /// Its result at the same point, on the same kind of device if it has one there; null if there is none.
  const Result* beside(const Result& result) const;
  /// Its time, where that may be paired with the result's.
  std::optional<double> time_beside(const Result& result, const PairingRules& rules) const;

 private:
  /// Hash and equality over a result's pattern and point.
  struct ByPoint {
    size_t operator()(const Result* result) const;
    bool operator()(const Result* a, const Result* b) const {
      return a->point == b->point && a->pattern == b->pattern;
    }
  };

  std::vector<Result> owned_;
  std::unordered_multiset<const Result*, ByPoint, ByPoint> by_point_;
};

/// The grade is empty where there is nothing to grade against, and for the baseline itself.
GivenGrade grade_of(const Result& result, const Yardstick& baseline, const Yardstick& compiled,
                    const PairingRules& rules);

}  // namespace isokern
