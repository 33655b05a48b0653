#include <cmath>
#include <iostream>
#include <memory>

#include "compare/fast_share.hpp"
#include "compare/limits.hpp"
#include "compare/readers/numbers.hpp"
#include "corpus/pattern/corpus.hpp"
#include "corpus/support/error.hpp"
#include "corpus/support/json.hpp"
#include "corpus/support/log.hpp"
#include "reports/escape.hpp"
#include "reports/judgement.hpp"
#include "reports/models.hpp"
#include "tools/commands/judging.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct CompareArguments {
  PairArguments pair;
  std::string before;
  Names geomean_limit;  // lists, so that an empty value from an unset shell variable is an error and not no
                        // limit
  Names point_limit;
  Names speedups;
  std::string format;
  std::string layout;
  std::string by;
  std::string corpus;
  bool all_rows = false;
};

std::optional<double> limit_from(std::string_view flag, const Names& values) {
  return values.empty() ? std::nullopt : std::optional(parse_percent(flag, values.back()));
}

/// The study's columns are named for its two series, whatever was compared.
void write_study_layout(const Comparison& comparison) {
  const auto is = [](const Side& side, const char* name) {
    return side.selection.port == name || side.selection.text() == name + std::string(":");
  };
  const auto& [base, other] = comparison.sides;
  if (is(base, "cutile") || is(other, "triton"))
    fail("--layout study puts BASE under triton and OTHER under cutile; swap them");
  if (pairs_by_port(comparison.sides))
    fail("--layout study has no column for the port; name one on each side, as in RUN:PORT");
  if (!is(base, "triton") || !is(other, "cutile")) {
    log::warn("the triton columns hold {}, and the cutile columns {}", comparison.base_name,
              comparison.other_name);
  }
  write_table(std::cout, study_rows(comparison), Format::csv);
}

/// The store knows a point's time, and the corpus how often each model runs it.
std::vector<Pattern> patterns_with_models(const fs::path& corpus) {
  std::vector<Pattern> patterns;
  for (const fs::path& folder : find_patterns(corpus, {})) {
    Pattern pattern = load_pattern(folder);
    if (std::ranges::any_of(pattern.points, [](const Point& point) { return !point.models.empty(); }))
      patterns.push_back({.name = pattern.name, .points = std::move(pattern.points)});
  }
  if (patterns.empty())
    fail("no pattern in {} names a model; give --corpus the folder that capture or import-corpus wrote",
         corpus.string());
  return patterns;
}

Table fast_shares(const Comparison& comparison, const Names& speedups) {
  Table table{{number_column("p"), number_column("fast_p"), number_column("fast"), number_column("points")}};
  for (const std::string& text : speedups) {
    const std::optional<double> speedup = importing::any_number(text);
    if (!speedup || !(*speedup >= 0) || std::isinf(*speedup))
      fail("--fast-p takes a speed-up such as 1 or 1.5, not '{}'", text);
    const FastShare found = fast_share(comparison, *speedup);
    table.rows.push_back({{found.speedup, 2}, {found.share(), 3}, found.fast, found.points});
  }
  return table;
}

void print(const Judgement& judgement, const CompareArguments& arguments) {
  const Format format = format_named(arguments.format);
  const Table shares = fast_shares(judgement.comparison, arguments.speedups);
  if (arguments.layout == "study") {
    write_study_layout(judgement.comparison);
  } else if (format == Format::csv) {
    write_table(std::cout,
                judgement.models ? model_rows(*judgement.models) : comparison_rows(judgement.comparison),
                format);
  } else if (format == Format::json) {
    Json json = comparison_json(judgement);
    if (!shares.rows.empty()) json["fast_p"] = table_json(shares);
    std::cout << json_text(json) << '\n';
  } else {
    Document document = comparison_document(judgement, arguments.all_rows);
    if (!shares.rows.empty()) document.push_back({"Right, and more than p times as fast", {shares}});
    write_document(std::cout, document, format);
  }
}

ExitCode run(const CompareArguments& arguments) {
  if (!arguments.layout.empty() && arguments.format != "csv") fail("--layout needs --format csv");
  if (!arguments.before.empty() && arguments.format == "csv")
    fail("--before has no CSV form; use --format json");
  if (!arguments.speedups.empty() && arguments.format == "csv")
    fail("--fast-p has no CSV form; use --format json");
  if (!arguments.by.empty() && !arguments.layout.empty()) fail("--layout has no place for --by");
  if (arguments.by.empty() && !arguments.corpus.empty()) fail("--corpus is for --by model");
  const Limits limits{limit_from("--fail-if-slower", arguments.geomean_limit),
                      limit_from("--fail-if-any-slower", arguments.point_limit)};
  const Request request = arguments.pair.request();
  const Store store(arguments.pair.db, Store::Mode::read);

  const Comparison comparison = compare(store, request);
  Judgement judgement{comparison};
  judgement.breaches = breaches(comparison, judgement.summary, limits);
  std::optional<Comparison> earlier;
  if (!arguments.before.empty()) {
    earlier = compare(store, earlier_request(request, comparison.rules.time, arguments.before));
    judgement.movement = movement_between(*earlier, comparison);
  }
  if (!arguments.by.empty())
    judgement.models = worth_to_models(comparison, patterns_with_models(corpus_folder(arguments.corpus)));
  print(judgement, arguments);
  for (const std::string& breach : judgement.breaches) log::write(log::Level::error, printable(breach));
  return judgement.breaches.empty() ? kExitOk : kExitPortFailed;
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  return {"compare",
          "Compare two series or runs; ratios are OTHER / BASE, so above 1 OTHER is slower",
          {"isokern compare naive tuned", "isokern compare main: branch: --fail-if-slower 1%",
           "isokern compare new:triton new:cutile --before old"},
          arguments->pair.side_options(true) + arguments->pair.ratio_options() +
              Options{{"--before", "Show how the ratio moved since this run, or since BASE,OTHER",
                       &arguments->before, "RUN"},
                      {"--fail-if-slower", "Exit with 1 if the geomean is past this and beyond the noise",
                       &arguments->geomean_limit, "PERCENT"},
                      {"--fail-if-any-slower", "The same for each point", &arguments->point_limit, "PERCENT"},
                      {"--by",
                       "Also weight each point by how often each model runs it",
                       &arguments->by,
                       "GROUP",
                       {"model"}},
                      {"--corpus", "For --by model, the patterns that name the models", &arguments->corpus,
                       "DIR"},
                      {"--fast-p",
                       "Also give the share of BASE's points at which OTHER is right and over P times as "
                       "fast; repeatable",
                       &arguments->speedups, "P"},
                      {"--all-rows", "Show every point of a long comparison", &arguments->all_rows},
                      format_option(arguments->format),
                      {"--layout",
                       "With --format csv: the columns of better-benchmark's study",
                       &arguments->layout,
                       "LAYOUT",
                       {"study"}}},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
