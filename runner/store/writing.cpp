#include "runner/store/writing.hpp"

#include <chrono>

#include "runner/store/rows.hpp"
#include "runner/store/store.hpp"

namespace isokern {
namespace {

int64_t now_us() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace

std::optional<int64_t> run_id_of(const sql::Database& database, const std::string& name) {
  sql::Statement select(database, "SELECT id FROM runs WHERE name = ?");
  return select.bind(name).step() ? std::optional(select.next_integer()) : std::nullopt;
}

int64_t insert_run(const sql::Database& database, const Run& run) {
  check_run_name(run.name);
  sql::Statement insert = sql::insert_into<Run>(database, "runs");
  sql::bind_record(insert, run).step();
  return *run_id_of(database, run.name);
}

ResultInserter::ResultInserter(const sql::Database& database, int64_t run_id)
    : run_id_(run_id),
      next_id_(std::max(database.integer("SELECT max(id) FROM results") + 1, now_us())),
      shown_(database,
             "SELECT pattern_hash, source_hash, status FROM results INDEXED BY results_by_run "
             "WHERE run_id = ? AND port = ? AND device = ? AND pattern = ? AND point = ? ORDER BY id DESC "
             "LIMIT 1"),
      taken_(database, "SELECT 1 FROM results WHERE id = ?"),
      results_(sql::insert_into<Result>(database, "results", {"id", "run_id"})),
      launches_(sql::insert_into<LaunchRecord>(database, "launches", {"result_id", "position"})),
      samples_(sql::insert_into<Samples>(database, "samples", {"result_id"})) {}

void ResultInserter::add(const Result& result) {
  // Only the result that readers see counts, so a port that was edited and then put back is stored again.
  const Shown shown = shown_as(result);
  if (shown == Shown::verdict || (shown == Shown::unsupported && result.status == Status::unsupported))
    return;
  next_id_ = insert(result, next_id_) + 1;
}

int64_t ResultInserter::insert(const Result& result, int64_t id) {
  while (taken_.reset().bind(id).step()) ++id;
  sql::bind_record(results_.reset().bind(id).bind(run_id_), result).step();
  int64_t position = 0;
  for (const LaunchRecord& launch : result.launches) {
    sql::bind_record(launches_.reset().bind(id).bind(position++), launch).step();
  }
  if (!result.samples.kernel_us.empty() || !result.samples.span_us.empty()) {
    sql::bind_record(samples_.reset().bind(id), result.samples).step();
  }
  return id;
}

bool ResultInserter::would_hide_a_verdict(const Result& result) {
  return result.status == Status::unsupported && shown_as(result) == Shown::verdict;
}

ResultInserter::Shown ResultInserter::shown_as(const Result& result) {
  shown_.reset().bind(run_id_).bind(result.port).bind(result.conditions.device);
  const bool same = shown_.bind(result.pattern).bind(result.point).step() &&
                    shown_.next_bytes() == result.pattern_hash &&
                    shown_.next_bytes() == result.build.source_hash;
  if (!same) return Shown::nothing;
  return shown_.next_bytes() == name_of(Status::unsupported) ? Shown::unsupported : Shown::verdict;
}

}  // namespace isokern
