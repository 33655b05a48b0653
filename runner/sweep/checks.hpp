#pragma once

#include <set>

#include "runner/sweep/builder.hpp"
#include "runner/sweep/lane.hpp"

namespace isokern {

/// How a pattern's series fare at its checks, which is found once however many points ask. Threads may
/// share it.
class Checks {
 public:
  /// Python's API writes each point as a pattern of its own. Those of one name are still one version.
  enum class Extent { whole, one_point };

  explicit Checks(std::shared_ptr<const TracedPattern> pattern, Extent extent = Extent::whole);

  const std::shared_ptr<const TracedPattern>& pattern() const { return pattern_; }
  const std::vector<const Point*>& points() const { return points_; }

  /// Changes with whatever, beside a port and its point, may change a verdict or the floor.
  const std::string& hash() const { return hash_; }

  /// Starts compiling what `run` will need.
  void prepare(const std::vector<Series>& series, Builder& builder);

  /// Gates those of the series that have not been yet. Throws BrokenPattern if the gate could not fail.
  void run(const std::vector<Series>& series, uint64_t seed, Lane& lane, Builder& builder);

  /// Null unless the point is a check, and the series one that is gated.
  const Outcome* outcome_at(const Series& series, const Point& point);

  /// Whether the series is `ok` at some check, and each of the kernels in its `plan` was launched at one.
  bool cover(const Series& series, const Plan& plan);

  /// The failure that tells most, if there is any.
  std::optional<Verdict> failure(const Series& series);

 private:
  /// Its vectors have one item for each check.
  struct Entry {
    std::vector<FutureBuild> builds;
    std::vector<Outcome> outcomes;
    std::set<std::string> reached;  ///< the launches that some check has run
  };

  Entry& entry(const Series& series);
  Built ready_for_check(const Series& series, size_t check);
  std::vector<Verdict> sanitize(const std::vector<Series>& series, uint64_t seed, const Lane& lane,
                                Builder& builder);
  void run_sanitized(const std::vector<Series>& series, uint64_t seed, const Lane& lane, Builder& builder);
  void refuse_if_blunt(const Sharpness& sharpness) const;

  std::shared_ptr<const TracedPattern> pattern_;
  std::vector<const Point*> points_;
  std::string hash_;
  std::mutex entries_mutex_;
  std::map<std::pair<std::string, Tuning>, Entry> entries_;
  std::mutex running_mutex_;
  bool surveyed_ = false;
  std::string broken_;
};

}  // namespace isokern
