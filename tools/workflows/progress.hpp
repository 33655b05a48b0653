#pragma once

#include "runner/store/records.hpp"

namespace isokern {

/// A bar on a terminal, and a line for each point anywhere else. Failures get a line either way.
class ProgressMeter {
 public:
  explicit ProgressMeter(size_t total_results);
  ~ProgressMeter();
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;

  /// The results of one point.
  void add(const std::vector<Result>& results);
  void skip(size_t count) { done_ += count; }

 private:
  void draw(const std::string& last) const;

  size_t total_;
  size_t done_ = 0;
  double start_seconds_;
  bool on_terminal_;
};

}  // namespace isokern
