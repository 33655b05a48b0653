#include "compare/import/wide_csv.hpp"

#include <set>
#include <span>

#include "compare/import/numbers.hpp"
#include "corpus/support/files.hpp"

namespace isokern::importing {
namespace {

constexpr std::string_view kWordBreaks = "_-()[]/";

/// A column with one of these words in its name is computed from the times; it is neither a series nor a
/// name.
const Names kDerivedWords = split(
    "speedup ratio over vs per tflops gflops flops gbps gb bandwidth throughput accuracy "
    "std stdev stddev err error diff",
    ' ');

Names words_in(std::string name) {
  std::ranges::replace_if(name, [](char c) { return contains(kWordBreaks, c); }, ' ');
  Names words = split(name, ' ');
  std::erase(words, "");
  return words;
}

bool is_derived(const std::string& name) {
  return std::ranges::any_of(words_in(name),
                             [](const std::string& word) { return contains(kDerivedWords, word); });
}

struct SeriesColumn {
  size_t column = 0;
  std::string port;
  double us_per_unit = 0;
  bool tritonbench = false;
};

std::optional<SeriesColumn> series_in(const Names& header, size_t column) {
  const std::string& name = header[column];
  const Names words = words_in(name);
  // "Times in ms" is a title, and "1.5 ms" a time.
  if (words.size() < 2 || words[words.size() - 2] == "in" ||
      std::isdigit(static_cast<unsigned char>(name[0])))
    return std::nullopt;
  const bool tritonbench = name.ends_with("-latency");
  const std::optional<double> unit = microseconds_in(tritonbench ? "ms" : words.back());
  if (!unit || (!tritonbench && is_derived(name))) return std::nullopt;
  std::string port = name.substr(0, name.rfind(words.back()));
  port.erase(port.find_last_not_of(kWordBreaks) + 1);
  if (words.size() > 2 && !tritonbench && words[words.size() - 2] == "latency")
    port.resize(port.size() - sizeof "latency");
  return SeriesColumn{column, port, *unit, tritonbench};
}

std::vector<SeriesColumn> series_columns(const Names& header) {
  std::vector<SeriesColumn> series;
  for (size_t column = 0; column < header.size(); ++column) {
    if (auto found = series_in(header, column)) series.push_back(*found);
  }
  return series;
}

std::vector<size_t> other_columns(const Names& header, const std::vector<SeriesColumn>& series) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < header.size(); ++column) {
    const std::string& name = header[column];
    const auto belongs_to = [&](const SeriesColumn& one) {
      return one.column == column || name.starts_with(one.port + '-') || name.starts_with(one.port + '_');
    };
    if (!name.empty() && !is_derived(name) && std::ranges::none_of(series, belongs_to))
      columns.push_back(column);
  }
  return columns;
}

/// The cell itself if one column names the point, and otherwise "dtype=fp16 n=8", whatever the columns'
/// order.
std::string point_of(const Sheet& sheet, const SheetRow& row, const std::vector<size_t>& columns) {
  if (columns.size() == 1) return row.cells[columns.front()];
  std::map<std::string_view, std::string> by_column;
  for (const size_t column : columns) {
    const std::string& cell = row.cells[column];
    if (!cell.empty())
      by_column[sheet.header[column]] = contains(cell, '=') ? cell : sheet.header[column] + '=' + cell;
  }
  Names parts;
  for (const auto& [name, part] : by_column) parts.push_back(part);
  return join(parts, " ");
}

/// The columns before the first time name the point. Later ones, often remarks, do only if they are needed
/// to.
std::vector<size_t> naming_columns(const Sheet& sheet, const std::vector<SeriesColumn>& series) {
  const std::vector<size_t> all = other_columns(sheet.header, series);
  std::vector<size_t> leading = all;
  std::erase_if(leading, [&](size_t column) { return column > series.front().column; });
  std::set<std::string> points;
  for (const SheetRow& row : sheet.rows) points.insert(point_of(sheet, row, leading));
  return leading.empty() || points.size() < sheet.rows.size() ? all : leading;
}

}  // namespace

size_t wide_header_score(const Names& header) {
  const std::vector<SeriesColumn> series = series_columns(header);
  return other_columns(header, series).empty() ? 0 : series.size();
}

void read_wide_csv(const Sheet& sheet, Reading& reading, const ImportOptions& options) {
  const std::vector<SeriesColumn> series = series_columns(sheet.header);
  const std::vector<size_t> naming = naming_columns(sheet, series);
  std::vector<size_t> time_columns;
  for (const SeriesColumn& one : series) time_columns.push_back(one.column);
  const NumberReader numbers(sheet, time_columns, options, reading);
  const std::string pattern = fs::path(reading.file()).stem().string();

  // A summary comes last. Further up, "mean" or "sum" is the name of a point.
  std::span rows(sheet.rows);
  for (; !rows.empty() && is_summary(rows.back(), naming); rows = rows.first(rows.size() - 1)) {
    if (!series.front().tritonbench) reading.warn("is taken for a summary, not a point", rows.back().line);
  }
  for (const SheetRow& row : rows) {
    if (lower_case(row.cells[naming.front()]) == "average") continue;  // even after the rows were sorted
    for (const SeriesColumn& one : series) {
      const std::string& cell = row.cells[one.column];
      reading.add({.pattern = pattern,
                   .point = point_of(sheet, row, naming),
                   .port = one.port,
                   .kernel_us = numbers.time_us(cell, one.us_per_unit),
                   .conditions = {.timer = one.tritonbench ? "tritonbench" : "external"}},
                  row.line, cell);
    }
  }
}

}  // namespace isokern::importing
