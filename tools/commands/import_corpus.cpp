#include "tools/commands/converting.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct ImportCorpusArguments {
  std::string checkout;
  std::string out;
  CorpusImport request;
  ToolchainArguments toolchain;
  std::string format;
};

ExitCode run(ImportCorpusArguments& arguments) {
  arguments.request.cache = arguments.toolchain.settings({}).cache;
  arguments.request.checkout = arguments.checkout;
  arguments.request.out = arguments.out;
  return print_conversions(import_corpus(arguments.request), arguments.out, arguments.format);
}

}  // namespace

Command import_corpus_command() {
  const auto arguments = std::make_shared<ImportCorpusArguments>();
  CorpusImport& request = arguments->request;
  return {
      "import-corpus",
      "Turn better-benchmark, KernelBench, flashinfer-bench or SOL-ExecBench into a corpus",
      {"isokern import-corpus better-benchmark --out real",
       "isokern import-corpus better-benchmark 'var_mean_*' --out real --with-ports",
       "isokern import-corpus KernelBench 'level1_*' --out problems --with-ports",
       "isokern import-corpus flashinfer-bench 'rmsnorm_*' --out serving"},
      {{.name = "CHECKOUT",
        .help = "A checkout of one of those. Importing any but better-benchmark runs its code",
        .target = &arguments->checkout,
        .required = true},
       {"PATTERN", "Names or globs; all by default", &request.patterns},
       out_option(arguments->out),
       {"--with-ports", "Make each oracle.py a port, named triton or cutile, or each Model the port model",
        &request.with_ports},
       {"--force", "Replace files that differ from what is imported", &request.force},
       arguments->toolchain.cache_option(),
       format_option(arguments->format)},
      [arguments] { return run(*arguments); }};
}

}  // namespace isokern
