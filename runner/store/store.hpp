#pragma once

#include <functional>

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"
#include "runner/store/records.hpp"
#include "runner/store/sqlite.hpp"

namespace isokern {

/// Which results to read. What is left empty does not narrow.
struct ResultQuery {
  std::string run;
  Names patterns;  ///< names or globs
  Names ports;
  Names points;
  std::optional<std::string> device;  ///< the kind; that of imported results may be ""
  bool newest_only = false;  ///< of each port, point and kind of device, only the last that any run added
  bool with_samples = false;
};

/// What a resumed sweep needs to know about a result that its run already has.
struct DoneKey {
  std::string pattern;
  std::string point;
  std::string port;
  std::string pattern_hash;
  std::string source_hash;
  Status status = Status::ok;
  std::string device;
};

struct TuningKey {
  std::string pattern;
  std::string point;
  std::string port;
  std::string device;  ///< the kind
  std::string pattern_hash;
  std::string source_hash;
};

using Tuning = std::map<std::string, int64_t>;

/// The results of one port on one kind of device.
struct SeriesEntry {
  std::string port;
  std::string device;
  int64_t newest = 0;  ///< greater for a series that was added to later
};

/// One SQLite file of results, which are only ever added. Any number of processes may share the file; one
/// Store belongs to one thread at a time.
///
/// A run has one result for each port, point and kind of device. If it was given a second, because the port
/// or the pattern changed before the run was resumed, readers see only that.
class Store {
 public:
  enum class Mode { read, write };

  /// Writing creates the file; reading a missing one is an Error.
  Store(const fs::path& path, Mode mode);

  const std::string& path() const { return database_.path(); }

  /// Oldest first.
  std::vector<Run> runs() const;
  std::optional<Run> find_run(const std::string& name) const;
  /// Like `find_run`, but an unknown name is an Error that suggests the nearest.
  Run run_named(const std::string& name) const;

  /// The id of a new run. A name that exists is an Error, unless `resume`, which gives that run's id.
  int64_t begin_run(const Run& run, bool resume);
  /// Adds a new run with all of its results, or nothing.
  void add_run(const Run& run, const std::vector<Result>& results);
  void note_compiler(int64_t run_id, const std::string& label, const std::string& version);

  /// Adds all the results or none. One that the run already shows with the same pattern hash and source hash
  /// is passed over, unless the old one is `unsupported` and the new one is not.
  void add_point(int64_t run_id, const std::vector<Result>& results);
  std::vector<DoneKey> done_keys(int64_t run_id) const;

  /// In the order in which they were added. No lock is held while `visit` runs, so a slow reader never stalls
  /// a sweep.
  void for_each_result(const ResultQuery& query, const std::function<void(Result&&)>& visit) const;
  std::vector<Result> results(const ResultQuery& query) const;
  Samples samples_of(const Result& stored) const;

  /// Of one run, or with "" of all.
  std::vector<SeriesEntry> series(const std::string& run) const;
  std::map<Status, int64_t> status_counts(const std::string& run) const;

  void save_tuning(const TuningKey& key, const Tuning& choice);
  /// The newest choice.
  std::optional<Tuning> find_tuning(const TuningKey& key) const;

 private:
  sql::Database database_;
};

/// Refuses a name that a selection could not refer to.
void check_run_name(const std::string& name);

/// The present time, as `Run::started` has it.
std::string utc_now();

}  // namespace isokern
