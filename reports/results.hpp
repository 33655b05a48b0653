#pragma once

#include "reports/table.hpp"
#include "runner/store/records.hpp"

namespace isokern {

/// Writes results as they come. JSON and CSV hold every field and keep nothing in memory; the tables for
/// people wait for `finish`, to line up their columns.
class ResultWriter {
 public:
  ResultWriter(std::ostream& out, Format format);

  void add(const Result& result);
  /// Completes the output, which is well formed even with no results.
  void finish();

 private:
  void start();

  std::ostream& out_;
  Format format_;
  Table table_;
  bool started_ = false;
  bool has_host_times_ = false;
};

/// Nothing on the host, whose times say nothing of memory.
std::optional<double> gb_per_s(const Result& result);

/// Its reason, and whatever else casts doubt on it.
std::string note_on(const Result& result);

/// Shown wherever a time from the host device is.
inline constexpr std::string_view kHostTimesNote =
    "These are times on the host device: they say nothing about a GPU.";

}  // namespace isokern
