#include <iostream>

#include "corpus/support/json.hpp"
#include "corpus/support/log.hpp"
#include "reports/changes.hpp"
#include "reports/escape.hpp"
#include "reports/origins.hpp"
#include "reports/wording.hpp"
#include "tools/commands/listings.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct DiffArguments {
  std::string base;
  std::string other;
  Scope scope;
  bool all_rows = false;
  ListingArguments listings;
  std::string db;
  std::string format;
};

void print_listings(const AuditedPair& pair, const Comparison& comparison, const Store& store,
                    const std::vector<Listing>& listings) {
  constexpr size_t kWidthInAFile = 170;
  const std::string label = label_of(pair, comparison);
  const auto binaries_of = [&](const Result* result, const std::string& side) {
    std::vector<KeptBinary> binaries = result ? store.binaries_of(*result) : std::vector<KeptBinary>{};
    if (binaries.empty())
      fail_at({store.path()},
              "has no binary of {} at {}; 'isokern build --name RUN' or a sweep on a GPU keeps one", side,
              label);
    return binaries;
  };
  const std::array sides{binaries_of(pair.base.result, comparison.base_name),
                         binaries_of(pair.other.result, comparison.other_name)};
  std::cout << printable(fmt::format("// {}: {} on the left, {} on the right", label, comparison.base_name,
                                     comparison.other_name))
            << '\n';
  if (pair.cause) std::cout << "// likely: " << printable(cause_text(pair, comparison)) << '\n';
  for (const Listing listing : listings) {
    std::array<std::string, 2> texts;
    for (size_t side = 0; side < sides.size(); ++side) {
      for (const KeptBinary& binary : sides.at(side)) texts.at(side) += listing_of(binary, listing);
    }
    if (texts[0].empty() && texts[1].empty())
      fail("neither side has {}", listing == Listing::ir ? "Triton's IR" : "PTX");
    std::cout << side_by_side(texts[0], texts[1], reading_width(kWidthInAFile));
    std::cout << summary_text(texts[0], listing, comparison.base_name)
              << summary_text(texts[1], listing, comparison.other_name);
  }
}

ExitCode run(const DiffArguments& arguments) {
  const Store store(arguments.db, Store::Mode::read);
  const auto selection = [&](const std::string& text) {
    return parse_selection(store.find_run(text) ? text + ":" : text);
  };
  const Request request{selection(arguments.base), selection(arguments.other), arguments.scope};
  const Comparison comparison =
      compare_sides(select_sides(store, request.base, request.other, request.scope), request);
  const Sides& sides = comparison.sides;
  const std::vector<Change> changes = find_changes(comparison);
  const Format format = format_named(arguments.format);
  for (const std::string& line : origin_lines(sides).items) log::info("{}", printable(line));
  const auto is_unsupported = [](const Result& result) { return result.status == Status::unsupported; };
  if (changes.empty() && !sides.base.results.empty() &&
      std::ranges::all_of(sides.base.results, is_unsupported))
    fail("there is nothing to compare, since both sides are unsupported: {}",
         sides.base.results.front().reason);
  if (changes.empty())
    log::info("No launch or binary differs in {}.", counted(sides.base.results.size(), "result"));

  if (const std::vector<Listing> listings = arguments.listings.chosen(); !listings.empty()) {
    if (format != Format::table) fail("--sass, --ptx and --ir print text; leave --format out");
    if (changes.size() > 1)
      log::info("This is the first of {} points; --pattern and --point choose another.", changes.size());
    print_listings(changes.empty() ? comparison.pairs.at(0) : *changes.front().pair, comparison, store,
                   listings);
  } else if (format == Format::json) {
    std::cout << json_text(Json::object({{"differences", table_json(change_rows(comparison, changes))},
                                         {"base_origins", origins_json(sides.base)},
                                         {"other_origins", origins_json(sides.other)}}))
              << '\n';
  } else if (format == Format::csv) {
    write_table(std::cout, change_rows(comparison, changes), format);
  } else if (!changes.empty()) {
    write_document(std::cout, changes_document(comparison, changes, arguments.all_rows), format);
  }
  return kExitOk;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  return {
      "diff",
      "Show how two sides' launches and binaries differ, and what likely makes one slower",
      {"isokern diff before after", "isokern diff tuned tuned@clang --pattern softmax",
       "isokern diff tuned tuned@clang --pattern pad --sass"},
      Options{{.name = "BASE", .help = "RUN, RUN:PORT or PORT", .target = &arguments->base, .required = true},
              {.name = "OTHER",
               .help = "The same for the other side",
               .target = &arguments->other,
               .required = true},
              {"--pattern", "Only these patterns", &arguments->scope.patterns, "GLOB"},
              {"--point", "Only these points", &arguments->scope.points, "GLOB"},
              {"--port", "Only these ports", &arguments->scope.ports, "NAME"},
              {"--device", "host, or part of a GPU's name", &arguments->scope.device, "KIND"},
              {"--all-rows", "Show every point, with all that differs", &arguments->all_rows},
              db_option(arguments->db),
              format_option(arguments->format)} +
          arguments->listings.options(),
      [arguments] { return run(*arguments); }};
}

}  // namespace isokern
