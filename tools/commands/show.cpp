#include <iostream>

#include "compare/selection.hpp"
#include "corpus/support/log.hpp"
#include "reports/code_summary.hpp"
#include "reports/document.hpp"
#include "reports/json_text.hpp"
#include "reports/results.hpp"
#include "reports/side_by_side.hpp"
#include "runner/store/record_json.hpp"
#include "runner/system/locations.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct ShowArguments {
  CorpusArguments corpus;
  ToolchainArguments toolchain;
  DeviceArguments device;
  std::string arch;
  bool ptx = false;
  bool sass = false;
  bool history = false;
  std::string db;
  std::string format;
};

std::string disassemble(const std::string& cubin) {
  const std::optional<fs::path> nvdisasm = find_cuda_program("nvdisasm");
  if (!nvdisasm) fail("--sass needs nvdisasm; run 'isokern setup extras'");
  const TemporaryFolder folder;
  const fs::path input = folder.path() / "port.cubin";
  const fs::path output = folder.path() / "port.sass";
  write_file(input, cubin);
  // Through a file, since a process's output is kept only in part.
  const CommandResult result =
      run_command({"sh", "-c", R"("$0" --print-code "$1" > "$2")", *nvdisasm, input, output});
  if (!result.succeeded) fail("nvdisasm failed: {}", trim(result.output));
  return read_file(output);
}

void print_code(const ShowArguments& arguments, const Built& built) {
  const Result& result = built.result;
  std::cout << fmt::format("// {} {} {}: {}\n", result.pattern, result.point, result.port,
                           result.status == Status::ok ? result.build.compiler_version
                                                       : result.reason.substr(0, result.reason.find('\n')));
  if (result.status != Status::ok) return;
  for (const Binary& binary : built.contestant.binaries) {
    if (arguments.ptx)
      std::cout << (binary.ptx.empty() ? "// this compiler gives no PTX\n"
                                       : binary.ptx + summary_text(summarise_ptx(binary.ptx)))
                << '\n';
    if (!arguments.sass) continue;
    const std::string sass = disassemble(binary.image);
    std::cout << sass << summary_text(summarise_sass(sass)) << '\n';
  }
}

/// Compiles the ports as they are now, at the points named or else the first.
ExitCode show_code(ShowArguments& arguments) {
  const ChosenCorpus corpus = arguments.corpus.choose();
  const CorpusChoice& choice = arguments.corpus.choice;
  const Target target = arguments.device.target(arguments.arch);
  if (target.is_host()) fail("the host device has no PTX or SASS; name a GPU's --arch");
  Toolchain toolchain(arguments.toolchain.settings(choice.compilers));
  bool failed = false;
  for (const ChosenPattern& chosen : corpus.patterns) {
    for (const Point* point : chosen.points) {
      for (const Series& series : chosen.series) {
        if (series.is_hosted() || series.is_best())
          fail("--ptx and --sass show a port with its default values, which {} is not", series.name);
        if (series.is_floor() && choice.ports.empty()) continue;
        const Built built = build_series(series, *chosen.pattern, *point, target, toolchain);
        failed |= is_failure(built.result.status);
        print_code(arguments, built);
      }
      if (choice.points.empty()) break;
    }
  }
  return exit_code(corpus.errors.empty(), failed);
}

ExitCode show_results(const ShowArguments& arguments) {
  const CorpusChoice& choice = arguments.corpus.choice;
  const Store store(arguments.db, Store::Mode::read);
  ResultQuery query{.patterns = choice.patterns, .points = choice.points, .newest_only = true};
  std::vector<Result> newest = store.results(query);
  if (newest.empty())
    fail_at({store.path()}, "has no result of '{}' at the points asked for; 'isokern sweep' makes some",
            choice.patterns[0]);
  const std::string pattern = newest.back().pattern;
  if (std::ranges::any_of(newest, [&](const Result& result) { return result.pattern != pattern; }))
    fail("show takes one pattern");
  std::vector<SeriesEntry> series;
  for (const Result& result : newest)
    series.push_back({result.port, result.conditions.device, static_cast<int64_t>(series.size())});
  for (const std::string& port : choice.ports) {
    if (std::ranges::none_of(series, [&](const SeriesEntry& entry) { return entry.port == port; }))
      fail("{} has no stored result of the port '{}'", pattern, port);
  }
  query.device = choose_device(series, arguments.device.device);
  std::erase_if(newest, [&](const Result& result) {
    return result.conditions.device != query.device ||
           !(choice.ports.empty() || contains(choice.ports, result.port) || result.port == "floor" ||
             result.port == "cublas");
  });
  std::ranges::stable_sort(newest, {}, [](const Result& result) {
    return std::pair(result.point, result.kernel_us.value_or(1e300));
  });

  query.ports = choice.ports;
  query.newest_only = false;
  const Table history =
      history_table(arguments.history || !choice.ports.empty() ? store.results(query) : std::vector<Result>{},
                    store.runs());
  const Format format = format_named(arguments.format);
  if (format == Format::json) {
    const auto whole = [](const Result& result) { return JsonText::verbatim(to_json_text(result)); };
    std::cout << JsonText::object({{"results", JsonText::list(newest, whole)},
                                   {"speeds", table_json(speed_table(newest))},
                                   {"throughput", table_json(throughput_plot(newest))},
                                   {"history", table_json(history)}})
                     .text()
              << '\n';
  } else if (format == Format::csv) {
    write_table(std::cout, arguments.history ? history : speed_table(newest), format);
  } else {
    const Paragraph note{query.device == "host" ? std::string(kHostTimesNote) : ""};
    write_document(std::cout,
                   {{pattern + " on " + *query.device, {note, without_empty_columns(speed_table(newest))}},
                    {"Arithmetic by size", {without_empty_columns(throughput_plot(newest))}},
                    {"Launches", {without_empty_columns(launch_table(newest))}},
                    {"History", {without_empty_columns(history)}}},
                   format);
  }
  return kExitOk;
}

}  // namespace

Command show_command() {
  const auto arguments = std::make_shared<ShowArguments>();
  Options options = arguments->corpus.options();
  options.front() = {
      .name = "PATTERN", .help = "Its name", .target = &arguments->corpus.choice.patterns, .required = true};
  return {"show",
          "Put one pattern's ports side by side: times, launches, history, code",
          {"isokern show softmax", "isokern show softmax --port tuned --history",
           "isokern show softmax --port tuned --port triton --sass"},
          options + arguments->toolchain.options() +
              Options{{"--history", "Every stored result too, as with --port", &arguments->history},
                      {"--ptx", "Compile the ports, and print their PTX with a summary", &arguments->ptx},
                      {"--sass", "The same for their machine code", &arguments->sass},
                      {"--arch", "For --ptx and --sass; by default the GPU's, else sm_90", &arguments->arch,
                       "ARCH"},
                      {"--device", "host, or part of a GPU's name; the kind measured last by default",
                       &arguments->device.device, "KIND"},
                      db_option(arguments->db),
                      format_option(arguments->format)},
          [arguments] {
            return arguments->ptx || arguments->sass ? show_code(*arguments) : show_results(*arguments);
          }};
}

}  // namespace isokern
