// Runs, tunings and the adding of results. Reading results is in store_queries.cpp.
#include "runner/store/store.hpp"

#include <ctime>

#include "runner/store/rows.hpp"
#include "runner/store/schema.hpp"
#include "runner/store/writing.hpp"

namespace isokern {
namespace {

using sql::Database;
using sql::Statement;
using sql::Transaction;

void insert_results(const Database& database, int64_t run_id, const std::vector<Result>& results) {
  ResultInserter inserter(database, run_id);
  for (const Result& result : results) inserter.add(result);
}

Statement& bind_key(Statement& statement, const TuningKey& key) {
  statement.bind(key.pattern).bind(key.point).bind(key.port).bind(key.device);
  return statement.bind(key.pattern_hash).bind(key.source_hash);
}

}  // namespace

Store::Store(const fs::path& path, Mode mode) : database_(open_store(path.string(), mode == Mode::write)) {}

std::vector<Run> Store::runs() const {
  Statement select(database_,
                   fmt::format("SELECT {} FROM runs ORDER BY started, id", sql::column_list<Run>()));
  std::vector<Run> runs;
  while (select.step()) runs.push_back(sql::read_record<Run>(select));
  return runs;
}

std::optional<Run> Store::find_run(const std::string& name) const {
  Statement select(database_, fmt::format("SELECT {} FROM runs WHERE name = ?", sql::column_list<Run>()));
  return select.bind(name).step() ? std::optional(sql::read_record<Run>(select)) : std::nullopt;
}

Run Store::run_named(const std::string& name) const {
  if (std::optional<Run> run = find_run(name)) return *std::move(run);
  fail_at({path()}, "has no run '{}'{}", name, suggestion(name, names_of(runs())));
}

int64_t Store::begin_run(const Run& run, bool resume) {
  Transaction transaction(database_, Transaction::Kind::write);
  const std::optional<int64_t> existing = run_id_of(database_, run.name);
  if (existing && !resume) {
    fail_at({path()}, "already has a run '{}'; choose another --name, or continue it with --resume",
            run.name);
  }
  const int64_t id = existing ? *existing : insert_run(database_, run);
  transaction.commit();
  return id;
}

void Store::add_run(const Run& run, const std::vector<Result>& results) {
  Transaction transaction(database_, Transaction::Kind::write);
  if (run_id_of(database_, run.name))
    fail_at({path()}, "already has a run '{}'; choose another --name", run.name);
  insert_results(database_, insert_run(database_, run), results);
  transaction.commit();
}

void Store::note_compiler(int64_t run_id, const std::string& label, const std::string& version) {
  Statement update(database_, "UPDATE runs SET compilers = json_patch(compilers, ?) WHERE id = ?");
  update.bind(to_json_text(std::map<std::string, std::string>{{label, version}})).bind(run_id).step();
}

void Store::add_point(int64_t run_id, const std::vector<Result>& results) {
  Transaction transaction(database_, Transaction::Kind::write);
  insert_results(database_, run_id, results);
  transaction.commit();
}

void Store::save_tuning(const TuningKey& key, const Tuning& choice) {
  Statement insert(database_,
                   "INSERT INTO tunings (pattern, point, port, device, pattern_hash, source_hash, choice) "
                   "VALUES (?, ?, ?, ?, ?, ?, ?)");
  bind_key(insert, key).bind(to_json_text(choice)).step();
}

std::optional<Tuning> Store::find_tuning(const TuningKey& key) const {
  Statement select(database_,
                   "SELECT choice FROM tunings WHERE pattern = ? AND point = ? AND port = ? AND device = ? "
                   "AND pattern_hash = ? AND source_hash = ? ORDER BY id DESC LIMIT 1");
  if (!bind_key(select, key).step()) return std::nullopt;
  return from_json_text<Tuning>(select.next_bytes());
}

void check_run_name(const std::string& name) {
  if (name.empty() || name.find_first_of(":+") != std::string::npos) {
    fail(
        "'{}' cannot name a run: a name is not empty, and ':' and '+' are taken by selections such as "
        "old+new:PORT",
        name);
  }
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, sizeof "2026-01-31T12:00:00Z"> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace isokern
