#include "reports/trial.hpp"

#include <sstream>

#include "compare/pair.hpp"
#include "corpus/support/json.hpp"
#include "reports/results.hpp"
#include "runner/store/record_json.hpp"

namespace isokern {
namespace {

/// Nothing unless both have a time that may enter a ratio.
std::optional<Pair> pair_with(const std::string& base, const Result& result, const std::vector<Result>& all) {
  const auto found = std::ranges::find_if(
      all, [&](const Result& other) { return other.port == base && other.point == result.point; });
  if (found == all.end() || &*found == &result) return std::nullopt;
  const TimeChoice time{result.kernel_us ? "kernel" : "span", result.conditions.estimator};
  const Pair pair = make_pair_of(&*found, &result, {.time = time});
  return pair.comparable() ? std::optional(pair) : std::nullopt;
}

Table trial_table(const std::vector<Result>& results, const Names& beside) {
  Table table{{{"point"}, {"series"}, {"status"}, number_column("µs"), number_column("GB/s")}};
  for (const std::string& base : beside) table.columns.push_back(number_column("over " + base));
  table.columns.push_back({"note"});
  for (const Result& result : results) {
    Row& row = table.rows.emplace_back(Row{result.point, result.port, name_of(result.status),
                                           Cell(result.kernel_us ? result.kernel_us : result.span_us, 2),
                                           Cell(gb_per_s(result), 0)});
    for (const std::string& base : beside) {
      const std::optional<Pair> pair = pair_with(base, result, results);
      row.push_back(pair ? Cell(pair->ratio, 2, pair->standing == Standing::tied ? "x, tied" : "x") : Cell());
    }
    row.emplace_back(note_on(result));
  }
  return without_empty_columns(std::move(table));
}

}  // namespace

Json trial_json(const std::vector<Result>& results, const Names& beside) {
  constexpr size_t kWidth = 110;
  const Table table = trial_table(results, beside);
  std::ostringstream text;
  write_table(text, table, Format::table, reading_width(kWidth));
  const auto with_ratios = [&](const Result& result) {
    Json record = record_json(result);
    record["ratios"] = Json::object();
    for (const std::string& base : beside) {
      if (const std::optional<Pair> pair = pair_with(base, result, results))
        record["ratios"][base] = pair->ratio;
    }
    return record;
  };
  const auto texts = [](const Row& row) {
    return json_list(row, [](const Cell& cell) { return cell.text; });
  };
  return {{"results", json_list(results, with_ratios)},
          {"text", text.str()},
          {"header", names_of(table.columns)},
          {"rows", json_list(table.rows, texts)}};
}

}  // namespace isokern
