#include <set>

#include "compare/import/numbers.hpp"
#include "compare/import/wide_csv.hpp"
#include "corpus/support/numbers.hpp"
#include "runner/store/fields.hpp"
#include "runner/store/record_json.hpp"

namespace isokern::importing {
namespace {

const Names kOwnColumns{"pattern", "point", "port", "status", "kernel_us"};
const Names kStudyColumns{"dir", "shape_hash", "triton_us", "cutile_us", "triton_status", "cutile_status"};

/// Most of the columns are enough to recognise a format, so that the message can name the one that is
/// missing.
size_t score_by(const Names& required, const Names& header) {
  constexpr size_t kAboveAnyWideHeader = 1000;
  const size_t present =
      std::ranges::count_if(required, [&](const std::string& name) { return contains(header, name); });
  return present + 1 >= required.size() ? kAboveAnyWideHeader + present : 0;
}

void require_columns(const Names& required, const Sheet& sheet, const Reading& reading) {
  for (const std::string& name : required) {
    if (!sheet.column(name))
      fail_at({reading.file()}, "has no column '{}'; this format needs {}", name, join(required));
  }
}

std::vector<size_t> columns_among(const Sheet& sheet, const Names& names) {
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    if (const auto column = sheet.column(name)) columns.push_back(*column);
  }
  return columns;
}

/// False if the cell does not hold a value of the field's type.
template <typename T>
bool read_cell(const std::string& cell, const NumberReader& numbers, T& field) {
  if constexpr (std::same_as<T, std::string>) {
    field = cell;
    return true;
  } else if constexpr (std::same_as<T, Status>) {
    field = status_named(lower_case(cell)).value_or(field);
    return true;
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    field = cell == "inf" ? std::numeric_limits<double>::infinity() : numbers.number(cell);
    return field.has_value();
  } else if constexpr (std::integral<T>) {
    const std::optional<T> number = parse_whole<T>(cell);
    field = number.value_or(0);
    return number.has_value();
  } else {
    try {
      field = from_json_text<T>(cell);
      return true;
    } catch (const Error&) {
      return false;
    }
  }
}

void read_own_csv(const Sheet& sheet, Reading& reading, const ImportOptions& options) {
  require_columns(kOwnColumns, sheet, reading);
  const NumberReader numbers(sheet, columns_among(sheet, {"kernel_us", "span_us"}), options, reading);
  // Another tool's file may use one of our optional columns for something else.
  std::set<std::string> complained_of{"kernel_us", "span_us"};
  for (const SheetRow& row : sheet.rows) {
    if (is_summary(row, columns_among(sheet, {"pattern", "point", "port"}))) continue;
    const std::string& status = row.at(sheet.column("status"));
    if (status.empty()) fail_at({reading.file(), row.line}, "has no status; is this row a result?");
    if (!status_named(lower_case(status))) {
      fail_at({reading.file(), row.line}, "unknown status '{}'{}", status,
              suggestion(status, Names(kStatusNames.begin(), kStatusNames.end())));
    }
    Result result;
    for_each_exported_field(result, [&](const char* name, auto& field) {
      const std::string& cell = row.at(sheet.column(name));
      if (cell.empty() || read_cell(cell, numbers, field) || !complained_of.insert(name).second) return;
      reading.warn(fmt::format("'{:.40}' cannot be read as {}; such cells are left out", cell, name),
                   row.line);
    });
    const std::string& time = row.at(sheet.column("kernel_us"));
    result.kernel_us = numbers.time_us(time, 1);
    result.span_us = numbers.time_us(row.at(sheet.column("span_us")), 1);
    reading.add(std::move(result), row.line, time);
  }
}

void read_study_csv(const Sheet& sheet, Reading& reading, const ImportOptions& options) {
  require_columns(kStudyColumns, sheet, reading);
  const Names numeric{"triton_us",         "cutile_us",    "compile_us_triton",
                      "compile_us_cutile", "triton_ratio", "cutile_ratio"};
  const NumberReader numbers(sheet, columns_among(sheet, numeric), options, reading);
  for (const SheetRow& row : sheet.rows) {
    if (is_summary(row, columns_among(sheet, {"dir", "shape_hash"}))) continue;
    const auto cell = [&](const std::string& name) { return row.at(sheet.column(name)); };
    for (const std::string series : kStudySeries) {
      const std::string time = cell(series + "_us");
      const GivenGrade given{cell(series + "_status"), numbers.time_us(cell("compile_us_" + series), 1),
                             numbers.number(cell(series + "_ratio"))};
      if (time.empty() && given.grade.empty()) continue;
      reading.add(study_result(cell("dir"), cell("shape_hash"), series, numbers.time_us(time, 1), given),
                  row.line, time);
    }
  }
}

struct CsvFormat {
  const char* name;
  size_t (*score)(const Names& header);
  void (*read)(const Sheet&, Reading&, const ImportOptions&);
};

constexpr std::array<CsvFormat, 3> kFormats{{
    {"isokern CSV", [](const Names& header) { return score_by(kOwnColumns, header); }, read_own_csv},
    {"better-benchmark comparison CSV", [](const Names& header) { return score_by(kStudyColumns, header); },
     read_study_csv},
    {"wide CSV", wide_header_score, read_wide_csv},
}};

const CsvFormat& best_format(const Names& header) {
  return *std::ranges::max_element(kFormats, {},
                                   [&](const CsvFormat& format) { return format.score(header); });
}

}  // namespace

std::string read_csv(std::string_view text, Reading& reading, const ImportOptions& options) {
  const std::optional<Sheet> sheet =
      read_sheet(text, [](const Names& header) { return best_format(header).score(header); }, reading);
  if (!sheet) {
    fail_at({reading.file()},
            "is neither JSON nor CSV with a known header. That is the columns {}; or a column that names the "
            "point and one "
            "for each series with its unit, such as size,torch_ms,triton_us",
            join(kOwnColumns, ","));
  }
  const CsvFormat& format = best_format(sheet->header);
  format.read(*sheet, reading, options);
  return format.name;
}

}  // namespace isokern::importing
