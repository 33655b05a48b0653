#include "reports/results.hpp"

#include <ostream>
#include <utility>

#include "corpus/support/strings.hpp"
#include "runner/store/fields.hpp"
#include "runner/store/record_json.hpp"

namespace isokern {
namespace {

template <typename T>
Cell csv_cell(const T& field) {
  if constexpr (std::same_as<T, Status>) {
    return name_of(field);
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    return {field, 0};
  } else if constexpr (std::convertible_to<T, Cell>) {
    return field;
  } else {
    return field.empty() ? "" : to_json_text(field);
  }
}

Row csv_row(const Result& result) {
  Row row;
  for_each_exported_field(result, [&](const char*, const auto& field) { row.push_back(csv_cell(field)); });
  return row;
}

Row csv_header() {
  Row header;
  const Result any;
  for_each_exported_field(any, [&](const char* name, const auto&) { header.emplace_back(name); });
  return header;
}

}  // namespace

std::optional<double> gb_per_s(const Result& result) {
  const double time_us = result.kernel_us.value_or(result.span_us.value_or(0));
  const int64_t bytes = result.work.bytes_read + result.work.bytes_written;
  if (time_us <= 0 || bytes == 0 || is_stand_in(result.conditions.device)) return std::nullopt;
  return static_cast<double>(bytes) / time_us / 1e3;
}

std::string note_on(const Result& result) {
  Names notes;
  if (!result.reason.empty()) notes.push_back(result.reason);
  if (!result.finite_inputs.empty()) notes.push_back("only for finite " + join(result.finite_inputs));
  for (const Flag& flag : result.flags)
    notes.push_back(flag.name + (flag.detail.empty() ? "" : ": " + flag.detail));
  return join(notes, "; ");
}

ResultWriter::ResultWriter(std::ostream& out, Format format)
    : out_(out),
      format_(format),
      table_{{{"run"},
              {"pattern"},
              {"point"},
              {"port"},
              {"status"},
              {"kernel_us", Align::right},
              {"span_us", Align::right},
              {"GB/s", Align::right},
              {"note"}}} {}

// Not in the constructor, so that a command that fails before its first result prints no half of a document.
void ResultWriter::start() {
  if (std::exchange(started_, true)) return;
  if (format_ == Format::json) out_ << "{\"results\": [";
  if (format_ == Format::csv) write_csv_row(out_, csv_header());
}

void ResultWriter::add(const Result& result) {
  const bool first = !started_;
  start();
  if (format_ == Format::json) {
    out_ << (first ? "\n" : ",\n") << to_json_text(result);
  } else if (format_ == Format::csv) {
    write_csv_row(out_, csv_row(result));
  } else {
    has_host_times_ |= is_stand_in(result.conditions.device) && (result.kernel_us || result.span_us);
    table_.rows.push_back({result.run, result.pattern, result.point, result.port, name_of(result.status),
                           Cell(result.kernel_us, 2), Cell(result.span_us, 2), Cell(gb_per_s(result), 0),
                           note_on(result)});
  }
}

void ResultWriter::finish() {
  start();
  if (format_ == Format::json) {
    out_ << "\n]}\n";
  } else if (format_ != Format::csv && !table_.rows.empty()) {
    write_table(out_, without_empty_columns(std::move(table_)), format_);
    if (has_host_times_) out_ << '\n' << kHostTimesNote << '\n';
  }
}

}  // namespace isokern
