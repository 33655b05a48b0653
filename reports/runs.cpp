#include "reports/runs.hpp"

#include <ostream>
#include <set>

#include "reports/json_text.hpp"
#include "runner/store/record_json.hpp"

namespace isokern {
namespace {

std::set<std::string> distinct(const RunSummary& summary, std::string SeriesEntry::* member) {
  std::set<std::string> names;
  for (const SeriesEntry& entry : summary.series) names.insert(entry.*member);
  names.erase("");
  return names;
}

int64_t count(const RunSummary& summary, bool (*wanted)(Status)) {
  int64_t total = 0;
  for (const auto& [status, results] : summary.counts) total += wanted(status) ? results : 0;
  return total;
}

bool is_any(Status /*status*/) { return true; }
bool is_ok(Status status) { return status == Status::ok; }

JsonText run_json(const RunSummary& summary) {
  return JsonText::verbatim(to_json_text(summary.run))
      .add("results", count(summary, is_any))
      .add("ok", count(summary, is_ok))
      .add("failed", count(summary, is_failure))
      .add("ports", JsonText::list(distinct(summary, &SeriesEntry::port)));
}

}  // namespace

void write_runs(std::ostream& out, const std::vector<RunSummary>& runs, Format format) {
  if (format == Format::json) {
    out << JsonText::object({{"runs", JsonText::list(runs, run_json)}}).text() << '\n';
    return;
  }
  Table table{{{"name"},
               {"started"},
               {"device"},
               {"results", Align::right},
               {"ok", Align::right},
               {"failed", Align::right},
               {"commit"},
               {"ports"}}};
  for (const RunSummary& summary : runs) {
    table.rows.push_back({summary.run.name, summary.run.started,
                          join(distinct(summary, &SeriesEntry::device)), count(summary, is_any),
                          count(summary, is_ok), count(summary, is_failure), summary.run.git_commit,
                          join(distinct(summary, &SeriesEntry::port), " ")});
  }
  write_table(out, format == Format::csv ? table : without_empty_columns(table), format);
}

}  // namespace isokern
