#pragma once

#include "runner/store/records.hpp"
#include "runner/store/sqlite.hpp"

// Adding rows, inside the caller's transaction.
namespace isokern {

std::optional<int64_t> run_id_of(const sql::Database& database, const std::string& name);
int64_t insert_run(const sql::Database& database, const Run& run);

/// Adds results to one run. A result's id is the time at which it was first stored, in microseconds, so the
/// greatest is the newest even among results that were merged from other stores.
class ResultInserter {
 public:
  ResultInserter(const sql::Database& database, int64_t run_id);

  /// As the newest, unless the run already shows it.
  void add(const Result& result);

  /// Under the first id that is free from `id` on, which it returns.
  int64_t insert(const Result& result, int64_t id);

  /// Whether the run has a result in its place that this one, being `unsupported`, must not hide.
  bool would_hide_a_verdict(const Result& result);

 private:
  enum class Shown { nothing, unsupported, verdict };

  /// What the run shows in this result's place, for the same pattern and source.
  Shown shown_as(const Result& result);

  int64_t run_id_;
  int64_t next_id_;
  sql::Statement shown_;
  sql::Statement taken_;
  sql::Statement results_;
  sql::Statement launches_;
  sql::Statement samples_;
};

}  // namespace isokern
