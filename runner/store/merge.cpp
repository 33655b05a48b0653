#include "runner/store/merge.hpp"

#include <set>

#include "corpus/support/hash.hpp"
#include "runner/store/rows.hpp"
#include "runner/store/schema.hpp"
#include "runner/store/writing.hpp"

namespace isokern {
namespace {

using sql::Database;
using sql::Statement;

std::string setting(const Run& run, const std::string& flag) {
  return run.settings.contains(flag) ? run.settings.at(flag) : "";
}

/// The id of the run of that name, which then knows the devices and compilers of both.
int64_t join_run(const Database& target, const Run& run, const std::string& source) {
  Statement select(target, fmt::format("SELECT id, {} FROM runs WHERE name = ?", sql::column_list<Run>()));
  if (!select.bind(run.name).step()) return insert_run(target, run);
  const int64_t id = select.next_integer();
  Run joined = sql::read_record<Run>(select);
  if (const std::optional<std::string> flag = differing_setting(joined, run)) {
    fail_at({source},
            "its run '{}' has --{} '{}', and cannot join one with '{}'; nothing was merged. Merge it into "
            "another --db",
            run.name, *flag, setting(run, *flag), setting(joined, *flag));
  }
  for (const DeviceRecord& device : run.devices) {
    const auto same = [&](const DeviceRecord& other) {
      return other.uuid == device.uuid && other.name == device.name;
    };
    if (std::ranges::none_of(joined.devices, same)) joined.devices.push_back(device);
  }
  joined.compilers.insert(run.compilers.begin(), run.compilers.end());
  Statement update(target, "UPDATE runs SET started = ?, devices = ?, compilers = ? WHERE id = ?");
  update.bind(std::min(joined.started, run.started)).bind(to_json_text(joined.devices));
  update.bind(to_json_text(joined.compilers)).bind(id).step();
  return id;
}

/// Every row of the run, also those that a later one hides, without their launches and samples.
template <typename Visit>
void for_each_row(const Database& database, int64_t run_id, Visit visit) {
  Statement rows(database, fmt::format("SELECT id, {} FROM results WHERE run_id = ? ORDER BY id",
                                       sql::column_list<Result>()));
  for (rows.bind(run_id); rows.step();) {
    const int64_t id = rows.next_integer();
    visit(id, sql::read_record<Result>(rows));
  }
}

template <typename Record>
std::vector<Record> parts_of(const Database& database, const char* table, int64_t result_id,
                             const char* order) {
  Statement rows(database, fmt::format("SELECT {} FROM {} WHERE result_id = ? {}", sql::column_list<Record>(),
                                       table, order));
  std::vector<Record> parts;
  for (rows.bind(result_id); rows.step();) parts.push_back(sql::read_record<Record>(rows));
  return parts;
}

void merge_results(const Database& target, int64_t run_id, const Database& source, int64_t source_run_id,
                   MergedRun& merged) {
  const auto place_of = [](const Result& result) {
    return std::array{result.pattern, result.point, result.port, result.conditions.device};
  };
  // A result is known by all that it says, which includes its seed and its times.
  std::set<std::string> known;
  std::map<std::array<std::string, 4>, std::string> measured_by;
  for_each_row(target, run_id, [&](int64_t, const Result& result) {
    known.insert(hash_hex(to_json_text(result)));
    measured_by[place_of(result)] = result.conditions.device_uuid;
  });
  ResultInserter inserter(target, run_id);
  int64_t last_id = 0;
  for_each_row(source, source_run_id, [&](int64_t id, Result result) {
    if (known.contains(hash_hex(to_json_text(result))) || inserter.would_hide_a_verdict(result)) {
      ++merged.known;
      return;
    }
    result.launches = parts_of<LaunchRecord>(source, "launches", id, "ORDER BY position");
    for (Samples& samples : parts_of<Samples>(source, "samples", id, "")) result.samples = std::move(samples);
    last_id = inserter.insert(result, std::max(id, last_id + 1));
    ++merged.added;
    const auto other = measured_by.find(place_of(result));
    merged.repeated += other != measured_by.end() && other->second != result.conditions.device_uuid ? 1 : 0;
  });
}

void merge_tunings(const Database& target, const Database& source) {
  constexpr int kColumns = 7;
  const std::string columns = "pattern, point, port, device, pattern_hash, source_hash, choice";
  Statement insert(target,
                   fmt::format("INSERT INTO tunings ({0}) SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS "
                               "(SELECT 1 FROM tunings WHERE ({0}) = (?1, ?2, ?3, ?4, ?5, ?6, ?7))",
                               columns));
  // A choice that was made twice goes by its later time, since the newest counts.
  for (Statement rows(source, fmt::format("SELECT {0} FROM tunings GROUP BY {0} ORDER BY max(id)", columns));
       rows.step();) {
    insert.reset();
    for (int i = 0; i < kColumns; ++i) insert.bind(rows.next_bytes());
    insert.step();
  }
}

}  // namespace

std::optional<std::string> differing_setting(const Run& a, const Run& b) {
  for (const char* flag : {"timer", "cache-state", "estimator", "option"}) {
    if (setting(a, flag) != setting(b, flag)) return flag;
  }
  return std::nullopt;
}

std::vector<MergedRun> merge_stores(const fs::path& target, const std::vector<fs::path>& sources,
                                    const std::string& only_run) {
  // Before the target is made, so that a misspelt source leaves nothing behind.
  for (const fs::path& path : sources) {
    if (std::error_code ignored; !fs::exists(path, ignored)) fail_at({path}, "no such store");
    open_store(path, false);
    if (std::error_code ignored; fs::equivalent(path, target, ignored))
      fail_at({path}, "is the store that is merged into");
  }
  const Database into = open_store(target, true);
  sql::Transaction transaction(into, sql::Transaction::Kind::write);
  std::vector<MergedRun> merged;
  for (const fs::path& path : sources) {
    const Database source = open_store(path, false);
    const sql::Transaction snapshot(source, sql::Transaction::Kind::read);
    for (Statement runs(source, fmt::format("SELECT id, {} FROM runs ORDER BY id", sql::column_list<Run>()));
         runs.step();) {
      const int64_t id = runs.next_integer();
      const Run run = sql::read_record<Run>(runs);
      if (!only_run.empty() && run.name != only_run) continue;
      merge_results(into, join_run(into, run, path), source, id,
                    merged.emplace_back(MergedRun{path, run.name}));
    }
    merge_tunings(into, source);
  }
  transaction.commit();
  return merged;
}

}  // namespace isokern
