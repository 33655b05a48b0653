#pragma once

#include "reports/table.hpp"
#include "runner/store/store.hpp"

namespace isokern {

struct RunSummary {
  Run run;
  std::vector<SeriesEntry> series;
  std::map<Status, int64_t> counts;
};

/// JSON has all that a run records; the tables have a line for each.
void write_runs(std::ostream& out, const std::vector<RunSummary>& runs, Format format);

}  // namespace isokern
