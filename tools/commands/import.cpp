#include "compare/import/import.hpp"

#include <iostream>
#include <memory>

#include "corpus/support/log.hpp"
#include "corpus/support/version.hpp"
#include "reports/escape.hpp"
#include "reports/runs.hpp"
#include "tools/commands/judging.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct Arguments {
  Names files;
  std::string name;
  ImportOptions options;
  std::string db;
  std::string format;
};

ExitCode run(const Arguments& arguments) {
  // Everything is read before the store is opened, so a failed import leaves no trace.
  check_run_name(arguments.name);
  const Import import = import_files(arguments.files, arguments.options);
  const Run stored{.name = arguments.name,
                   .started = utc_now(),
                   .command = invocation(),
                   .isokern_version = std::string(version()),
                   .settings = {{"imported", join(import.formats)}}};
  Store store(arguments.db, Store::Mode::write);
  store.add_run(stored, import.results);

  for (const std::string& warning : import.warnings) log::warn("{}", printable(warning));
  log::info("Read {} as {}.", counted(std::ssize(import.results), "result"), join(import.formats));
  write_runs(std::cout, {{stored, store.series(stored.name), store.status_counts(stored.name)}},
             format_named(arguments.format));
  return kExitOk;
}

}  // namespace

Command import_command() {
  const auto arguments = std::make_shared<Arguments>();
  ImportOptions& options = arguments->options;
  return {"import",
          "Store another tool's results as a run; the format is recognised by content",
          {"isokern import nvbench.json --name before", "isokern import results/*.csv --name tilebench"},
          {{.name = "FILE", .help = "CSV or JSON", .target = &arguments->files, .required = true},
           {.name = "--name",
            .help = "The new run",
            .target = &arguments->name,
            .placeholder = "RUN",
            .required = true},
           {"--port", "The name of the series, for a file that has only one", &options.port, "NAME"},
           {"--pattern", "The name of the pattern, for a file that has only one", &options.pattern, "NAME"},
           {"--decimal",
            "The decimal mark of a CSV file, where 1,234 could be read either way",
            &options.decimal,
            "MARK",
            {"point", "comma"}},
           db_option(arguments->db),
           format_option(arguments->format)},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
