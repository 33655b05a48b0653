// Reading results.
#include <algorithm>

#include "runner/store/rows.hpp"
#include "runner/store/store.hpp"

namespace isokern {
namespace {

using sql::Database;
using sql::Statement;

/// Results read under one lock.
constexpr size_t kBatchSize = 256;

constexpr const char* kInRun = "run_id = (SELECT id FROM runs WHERE name = ?)";

/// The ids of the results that the query asks for, ascending. The indexes alone answer this.
std::vector<int64_t> matching_ids(const Database& database, const ResultQuery& query) {
  Names conditions{"1"};
  Names values;
  const auto require = [&](const std::string& condition, const Names& parameters) {
    conditions.push_back(condition);
    values.insert(values.end(), parameters.begin(), parameters.end());
  };
  if (!query.run.empty()) require(kInRun, {query.run});
  if (!query.ports.empty()) require("port IN (" + sql::placeholders(query.ports.size()) + ")", query.ports);
  if (!query.points.empty())
    require("point IN (" + sql::placeholders(query.points.size()) + ")", query.points);
  if (query.device) require("device = ?", {*query.device});

  const bool across_runs = query.newest_only && query.run.empty();
  Statement select(database, fmt::format("SELECT max(id), pattern FROM results INDEXED BY {} WHERE {} "
                                         "GROUP BY {}port, device, pattern, point",
                                         across_runs ? "results_by_port" : "results_by_run",
                                         join(conditions, " AND "), across_runs ? "" : "run_id, "));
  for (const std::string& value : values) select.bind(value);

  std::vector<int64_t> ids;
  while (select.step()) {
    const int64_t id = select.next_integer();
    const auto matches = [pattern = std::string(select.next_bytes())](const std::string& glob) {
      return glob_matches(glob, pattern);
    };
    if (query.patterns.empty() || std::ranges::any_of(query.patterns, matches)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

/// Reads results by id. Rows never change once added, so a list of ids stays a consistent snapshot while the
/// lock is let go between batches.
class ResultReader {
 public:
  ResultReader(const Database& database, bool with_samples)
      : database_(database),
        with_samples_(with_samples),
        result_(database,
                fmt::format("SELECT {}, run_id FROM results WHERE id = ?", sql::column_list<Result>())),
        launches_(database, fmt::format("SELECT {} FROM launches WHERE result_id = ? ORDER BY position",
                                        sql::column_list<LaunchRecord>())),
        samples_(database,
                 fmt::format("SELECT {} FROM samples WHERE result_id = ?", sql::column_list<Samples>())) {
    Statement runs(database, "SELECT id, name FROM runs");
    while (runs.step()) {
      const int64_t id = runs.next_integer();
      run_names_[id] = runs.next_bytes();
    }
  }

  /// Appends the results of the first few ids, and takes those off the list.
  void read_batch(std::span<const int64_t>& ids, std::vector<Result>& results) {
    const sql::Transaction lock(database_, sql::Transaction::Kind::read);
    const size_t count = std::min(kBatchSize, ids.size());
    for (const int64_t id : ids.first(count)) read(id, results.emplace_back());
    ids = ids.subspan(count);
    // A statement that is left on a row keeps the file locked.
    result_.reset();
    samples_.reset();
  }

 private:
  void read(int64_t id, Result& result) {
    result_.reset().bind(id).step();
    sql::read_record(result_, result);
    result.run = run_names_[result_.next_integer()];
    launches_.reset().bind(id);
    while (launches_.step()) sql::read_record(launches_, result.launches.emplace_back());
    if (with_samples_ && samples_.reset().bind(id).step()) sql::read_record(samples_, result.samples);
  }

  const Database& database_;
  bool with_samples_;
  std::map<int64_t, std::string> run_names_;
  Statement result_;
  Statement launches_;
  Statement samples_;
};

}  // namespace

void Store::for_each_result(const ResultQuery& query, const std::function<void(Result&&)>& visit) const {
  const std::vector<int64_t> ids = matching_ids(database_, query);
  ResultReader reader(database_, query.with_samples);
  for (std::span left(ids); !left.empty();) {
    std::vector<Result> batch;
    reader.read_batch(left, batch);
    for (Result& result : batch) visit(std::move(result));
  }
}

std::vector<Result> Store::results(const ResultQuery& query) const {
  const std::vector<int64_t> ids = matching_ids(database_, query);
  std::vector<Result> results;
  results.reserve(ids.size());
  ResultReader reader(database_, query.with_samples);
  for (std::span left(ids); !left.empty();) reader.read_batch(left, results);
  return results;
}

Samples Store::samples_of(const Result& stored) const {
  Statement select(database_,
                   fmt::format("SELECT {} FROM samples WHERE result_id = (SELECT max(id) FROM results "
                               "INDEXED BY results_by_run WHERE {} AND port = ? AND device = ? "
                               "AND pattern = ? AND point = ? AND pattern_hash = ? AND source_hash = ?)",
                               sql::column_list<Samples>(), kInRun));
  select.bind(stored.run)
      .bind(stored.port)
      .bind(stored.conditions.device)
      .bind(stored.pattern)
      .bind(stored.point);
  select.bind(stored.pattern_hash).bind(stored.build.source_hash);
  return select.step() ? sql::read_record<Samples>(select) : Samples{};
}

// Beside max(), SQLite takes the other columns from the row that has the maximum.
std::vector<DoneKey> Store::done_keys(int64_t run_id) const {
  Statement select(
      database_,
      "SELECT pattern, point, port, pattern_hash, source_hash, status, device, max(id) FROM results "
      "WHERE run_id = ? GROUP BY port, device, pattern, point");
  select.bind(run_id);
  std::vector<DoneKey> keys;
  while (select.step()) {
    DoneKey& key = keys.emplace_back();
    for (std::string* text : {&key.pattern, &key.point, &key.port, &key.pattern_hash, &key.source_hash}) {
      *text = select.next_bytes();
    }
    sql::read_field(select, key.status);
    key.device = select.next_bytes();
  }
  return keys;
}

std::vector<SeriesEntry> Store::series(const std::string& run) const {
  Statement select(database_,
                   fmt::format("SELECT port, device, max(id) FROM results WHERE {} GROUP BY port, device",
                               run.empty() ? "1" : kInRun));
  if (!run.empty()) select.bind(run);
  std::vector<SeriesEntry> entries;
  while (select.step()) {
    entries.push_back(
        {std::string(select.next_bytes()), std::string(select.next_bytes()), select.next_integer()});
  }
  return entries;
}

std::map<Status, int64_t> Store::status_counts(const std::string& run) const {
  Statement select(database_,
                   fmt::format("SELECT status, count(*) FROM (SELECT status, max(id) FROM results WHERE {} "
                               "GROUP BY port, device, pattern, point) GROUP BY status",
                               kInRun));
  select.bind(run);
  std::map<Status, int64_t> counts;
  while (select.step()) {
    Status status{};
    sql::read_field(select, status);
    counts[status] = select.next_integer();
  }
  return counts;
}

}  // namespace isokern
