#include "tools/commands/show.hpp"

#include <iostream>

#include "compare/newest_version.hpp"
#include "compare/selection.hpp"
#include "corpus/support/json.hpp"
#include "corpus/support/log.hpp"
#include "reports/document.hpp"
#include "reports/escape.hpp"
#include "reports/judgement.hpp"
#include "reports/results.hpp"
#include "reports/side_by_side.hpp"
#include "runner/store/record_json.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

ExitCode show_results(const ShowArguments& arguments) {
  const CorpusChoice& choice = arguments.corpus.choice;
  const Store store(arguments.db, Store::Mode::read);
  ResultQuery query{.patterns = choice.patterns, .points = choice.points, .newest_only = true};
  std::vector<Result> newest = store.results(query);
  if (newest.empty())
    fail_at({store.path()},
            "has no result of '{}' at the points asked for; 'isokern sweep' makes some, and on the CPU only "
            "at the checks",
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
  query.ports = choice.ports;
  if (!choice.ports.empty()) query.ports.insert(query.ports.end(), {"floor", "cublas"});
  NewestVersion found = read_newest_version(store, query);
  newest = std::move(found.results);
  for (const Result& result : found.outdated) {
    log::info("{} was not measured at {} with its newest source, checks, compiler and options.",
              printable(result.port), printable(result.point));
  }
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
    const auto whole = [](const Result& result) { return record_json(result); };
    std::cout << json_text(Json::object({{"results", json_list(newest, whole)},
                                         {"speeds", table_json(speed_table(newest))},
                                         {"throughput", table_json(throughput_plot(newest))},
                                         {"history", table_json(history)}}))
              << '\n';
  } else if (format == Format::csv) {
    write_table(std::cout, arguments.history ? history : speed_table(newest), format);
  } else {
    const Paragraph note{is_stand_in(*query.device) ? std::string(kHostTimesNote) : ""};
    const Section opening{pattern + " on " + *query.device, {note}};
    const bool is_narrowed = !choice.ports.empty() || choice.points.size() == 1;
    Document document = arguments.all || is_narrowed || newest.size() <= kShortList
                            ? speeds_document(opening, newest)
                            : overview_document(opening, newest);
    document.push_back({"History", {history}});
    write_document(std::cout, document, format);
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
          options + arguments->toolchain.options() + arguments->listings.options() +
              Options{{"--history", "Every stored result too, as with --port", &arguments->history},
                      {"--source", "Print the ports' source, which for a generated one is that of a point",
                       &arguments->source},
                      {"--all", "Every port at every point, with its launches", &arguments->all},
                      {"--graph", "Print the tensors and the operator calls of each point, as JSON",
                       &arguments->graph},
                      {"--arch",
                       "Compile for this now, and do not show stored code; by default the GPU's, else sm_90",
                       &arguments->arch, "ARCH"},
                      {"--device", "host, or part of a GPU's name; the kind measured last by default",
                       &arguments->device.device, "KIND"},
                      db_option(arguments->db),
                      format_option(arguments->format)},
          [arguments] {
            if (arguments->graph) return show_graph(*arguments);
            if (arguments->source) return show_source(*arguments);
            return arguments->listings.chosen().empty() ? show_results(*arguments) : show_code(*arguments);
          }};
}

}  // namespace isokern
