#include "reports/side_by_side.hpp"

#include <cmath>

#include "corpus/plan/plan.hpp"
#include "reports/runs.hpp"
#include "reports/wording.hpp"

namespace isokern {
namespace {

constexpr Align kRight = Align::right;

std::optional<double> quotient(std::optional<double> a, std::optional<double> b, double scale = 1) {
  return a && b && *a > 0 && *b > 0 ? std::optional(scale * *a / *b) : std::nullopt;
}

/// Whether two results' `kernel_us` may be set against each other.
bool alike(const Result& a, const Result& b) {
  return a.status == Status::ok && b.status == Status::ok && a.point == b.point &&
         a.pattern_hash == b.pattern_hash && a.conditions.device == b.conditions.device &&
         a.conditions.timer == b.conditions.timer && a.conditions.cache_state == b.conditions.cache_state &&
         a.conditions.estimator == b.conditions.estimator;
}

/// A result's speed as a share of that of the series `port` at its point.
Cell share_of(std::string_view port, const Result& result, const std::vector<Result>& results) {
  const auto found = std::ranges::find_if(
      results, [&](const Result& other) { return other.port == port && alike(result, other); });
  return {quotient(found == results.end() ? std::nullopt : found->kernel_us, result.kernel_us, 100), 0, "%"};
}

/// The floor only moves a pattern's bytes.
double flops_of(const Result& result) {
  return static_cast<double>(result.port == "floor" ? 0 : result.work.flops);
}

std::optional<double> teraflops(const Result& result) {
  return quotient(flops_of(result), result.kernel_us, 1e-6);
}

std::string notes_of(const Result& result) {
  Names notes = names_of(result.flags);
  if (result.conditions.cache_state == "warm") notes.emplace_back("warm cache");
  std::ranges::move(assignments(result.build.tuning), std::back_inserter(notes));
  if (!result.reason.empty()) notes.push_back(result.reason);
  return join(notes);
}

std::string dims_text(const std::array<int64_t, 3>& dims) {
  std::vector<int64_t> shown(dims.begin(), dims.end());
  while (shown.size() > 1 && shown.back() == 1) shown.pop_back();
  return join(shown, "x");
}

std::string resources_text(const LaunchRecord& launch) {
  const CodeProfile& code = launch.code;
  Names words;
  if (volume(launch.cluster) > 1) words.push_back("clusters of " + dims_text(launch.cluster));
  if (launch.overlaps) words.emplace_back("overlapped");
  if (launch.registers > 0) words.push_back(counted(launch.registers, "register"));
  if (launch.shared_bytes > 0) words.push_back(fmt::format("{} B shared", launch.shared_bytes));
  if (launch.spill_bytes > 0) words.push_back(fmt::format("{} B spilt", launch.spill_bytes));
  if (code.local_bytes > 0) words.push_back(fmt::format("{} B local", code.local_bytes));
  if (launch.occupancy > 0)
    words.push_back(fmt::format("{:.0f}% occupancy{}", 100 * launch.occupancy,
                                launch.occupancy_limit.empty() ? "" : " by " + launch.occupancy_limit));
  if (code.instructions > 0) words.push_back(counted(code.instructions, "instruction"));
  return join(words);
}

Table launch_table(const std::vector<Result>& results) {
  Table table{{{"point"}, {"port"}, {"us", kRight}, {"grid", kRight}, {"block", kRight}, {"kernel"}}};
  for (const Result& result : results) {
    for (const LaunchRecord& launch : result.launches) {
      Row& row = table.rows.emplace_back(Row{result.point, result.port, Cell(launch.time_us, 2)});
      const std::string resources = resources_text(launch);
      if (launch.kind == "kernel") {
        row.insert(row.end(),
                   {dims_text(launch.grid), dims_text(launch.block),
                    readable_kernel_name(launch.kernel) + (resources.empty() ? "" : ": " + resources)});
      } else {
        row.insert(row.end(), {"", "", fmt::format("{} of {} bytes", launch.kind, launch.bytes)});
      }
    }
  }
  return table;
}

/// A column in which every row has the same is said once, before the table.
Paragraph take_out_constant(Table& table, const std::string& column, std::string_view sentence) {
  const auto place = std::ranges::find(table.columns, column, &Column::name) - table.columns.begin();
  const std::string first = table.rows.front()[place].text;
  if (std::ranges::any_of(table.rows, [&](const Row& row) { return row[place].text != first; })) return {};
  for (Row& row : table.rows) row[place] = {};
  return {fmt::format(fmt::runtime(sentence), first)};
}

/// The usual series, and then those that have times at the most points.
Names leading_ports(const std::vector<Result>& results, size_t most) {
  static const Names kUsual{"tuned",  "triton", "cutile",    "compile", "compile_tuned",
                            "vendor", "cublas", "auto_cuda", "naive",   "floor"};
  std::map<std::string, int> points;
  for (const Result& result : results) points[result.port] += result.kernel_us || result.span_us ? 1 : 0;
  Names ports;
  for (const auto& [port, count] : points) {
    if (count > 0) ports.push_back(port);
  }
  std::ranges::stable_sort(ports, {}, [&](const std::string& port) {
    return std::pair(std::ranges::find(kUsual, port), -points[port]);
  });
  ports.resize(std::min(most, ports.size()));
  return ports;
}

}  // namespace

Table speed_table(const std::vector<Result>& results) {
  Table table{{{"point"},
               {"port"},
               {"status"},
               {"kernel_us", kRight},
               {"span_us", kRight},
               {"GB/s", kRight},
               {"GFLOP/s", kRight},
               {"FLOP/byte", kRight},
               {"of_floor", kRight},
               {"run"},
               {"notes"}}};
  for (const Result& result : results) {
    const auto bytes = static_cast<double>(result.work.bytes_read + result.work.bytes_written);
    const double flops = flops_of(result);
    table.rows.push_back({result.point, result.port, name_of(result.status), Cell(result.kernel_us, 2),
                          Cell(result.span_us, 2), Cell(quotient(bytes, result.kernel_us, 1e-3), 1),
                          Cell(quotient(flops, result.kernel_us, 1e-3), 1), Cell(quotient(flops, bytes), 2),
                          share_of("floor", result, results), result.run, notes_of(result)});
  }
  return table;
}

Table throughput_plot(const std::vector<Result>& results) {
  constexpr double kLongestBar = 40;
  Table table{{{"point"}, {"port"}, {"TFLOP/s", kRight}, {"of_cublas", kRight}, {"plot"}}};
  const auto multiplies = [](const Result& result) {
    return result.family == "matmul" || result.port == "cublas";
  };
  if (std::ranges::none_of(results, multiplies)) return table;
  std::vector<const Result*> timed;
  double greatest = 0;
  for (const Result& result : results) {
    if (teraflops(result)) timed.push_back(&result);
    greatest = std::max(greatest, teraflops(result).value_or(0));
  }
  std::ranges::stable_sort(timed, {}, [](const Result* result) { return result->work.flops; });
  for (const Result* result : timed) {
    const std::optional<double> rate = teraflops(*result);
    const auto length = static_cast<size_t>(std::lround(kLongestBar * rate.value_or(0) / greatest));
    table.rows.push_back({result->point, result->port, Cell(rate, 2), share_of("cublas", *result, results),
                          join(Names(length, "█"), "")});
  }
  return table;
}

Table history_table(const std::vector<Result>& oldest_first, const std::vector<Run>& runs) {
  Table table{{{"point"},
               {"port"},
               {"run"},
               {"started"},
               {"status"},
               {"kernel_us", kRight},
               {"of_previous", kRight},
               {"commit"},
               {"binary"},
               {"notes"}}};
  std::map<std::pair<std::string, std::string>, std::vector<const Result*>> histories;
  for (const Result& result : oldest_first) histories[{result.point, result.port}].push_back(&result);
  for (const auto& entry : histories) {
    const Result* previous = nullptr;
    for (const Result* result : entry.second) {
      const Run& run = *find_named(runs, result->run);
      const bool comparable = previous && alike(*previous, *result);
      table.rows.push_back(
          {result->point, result->port, run.name, run.started, name_of(result->status),
           Cell(result->kernel_us, 2),
           Cell(quotient(result->kernel_us, comparable ? previous->kernel_us : std::nullopt), 3, "x"),
           short_commit(run.git_commit), result->build.binary_hash.substr(0, 8), notes_of(*result)});
      if (result->status == Status::ok && result->kernel_us) previous = result;
    }
  }
  return table;
}

Document speeds_document(Section opening, const std::vector<Result>& results) {
  Table speeds = speed_table(results);
  if (!results.empty()) opening.blocks.emplace_back(take_out_constant(speeds, "run", "From the run {}."));
  opening.blocks.emplace_back(speeds);
  return {opening, {"Arithmetic by size", {throughput_plot(results)}}, {"Launches", {launch_table(results)}}};
}

Document overview_document(Section opening, const std::vector<Result>& results) {
  constexpr size_t kMostColumns = 5;
  const Names ports = leading_ports(results, kMostColumns);
  const bool has_cublas = std::ranges::count(results, "cublas", &Result::port) > 0;
  Table times{{{"point"}, {"fastest"}, {"µs", kRight}, {has_cublas ? "of_cublas" : "of_floor", kRight}}};
  for (const std::string& port : ports) times.columns.push_back(number_column(port));
  Table failures{{{"point"}, {"port"}, {"status"}, {"reason"}}};
  std::map<std::pair<int64_t, std::string>, std::vector<const Result*>> by_size;
  for (const Result& result : results) {
    by_size[{result.work.bytes_read + result.work.bytes_written + result.work.flops, result.point}].push_back(
        &result);
    if (is_failure(result.status))
      failures.rows.push_back({result.point, result.port, name_of(result.status),
                               result.reason.substr(0, result.reason.find('\n'))});
  }
  const auto time_of = [](const Result* result) {
    return result->status != Status::ok ? std::nullopt
           : result->kernel_us          ? result->kernel_us
                                        : result->span_us;
  };
  for (const auto& [size, own] : by_size) {
    const Result* fastest = std::ranges::min(own, {}, [&](const Result* result) {
      return result->port == "floor" ? INFINITY : time_of(result).value_or(INFINITY);
    });
    Row& row = times.rows.emplace_back(Row{size.second});
    if (fastest->port != "floor" && time_of(fastest))
      row.insert(row.end(), {fastest->port, Cell(time_of(fastest), 2),
                             share_of(has_cublas ? "cublas" : "floor", *fastest, results)});
    row.resize(times.columns.size() - ports.size());
    for (const std::string& port : ports) {
      const auto found = std::ranges::find(own, port, &Result::port);
      row.push_back(found == own.end() ? Cell() : Cell(time_of(*found), 2));
    }
  }
  opening.blocks.insert(opening.blocks.end(),
                        {failures, times,
                         Paragraph{"Times are in µs. --point NAME, --port NAME or --all adds the other "
                                   "series, the rates and the launches."}});
  return {opening};
}

}  // namespace isokern
