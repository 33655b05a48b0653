#include "runner/store/merge.hpp"

#include <iostream>
#include <memory>

#include "corpus/support/log.hpp"
#include "tools/command.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct MergeArguments {
  Names sources;
  std::string db;
  std::string format;
};

ExitCode run(const MergeArguments& arguments) {
  Table table{{{"store"}, {"run"}, number_column("added"), number_column("known")}};
  for (const MergedRun& merged :
       merge_stores(arguments.db, {arguments.sources.begin(), arguments.sources.end()})) {
    table.rows.push_back({merged.store, merged.run, merged.added, merged.known});
    if (merged.repeated == 0) continue;
    log::warn(
        "{}: for {}, the run '{}' already had one from another GPU of the same kind. Both are kept, and "
        "readers see the "
        "newer; to compare two such GPUs, give their runs different names",
        merged.store, counted(merged.repeated, "result"), merged.run);
  }
  write_table(std::cout, table, format_named(arguments.format));
  return kExitOk;
}

}  // namespace

Command merge_command() {
  const auto arguments = std::make_shared<MergeArguments>();
  return {"merge",
          "Add other stores' runs, results and tunings to this one",
          {"isokern merge rented.db", "isokern merge shard-*.db --db all.db"},
          {{.name = "DB",
            .help = "The stores to take from; they are not changed",
            .target = &arguments->sources,
            .required = true},
           db_option(arguments->db),
           format_option(arguments->format)},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
