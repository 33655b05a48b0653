#include "reports/origins.hpp"
#include "corpus/support/json.hpp"

namespace isokern {
namespace {

/// Most versions name their compiler, and a label is then worth showing only if it says more.
std::string compiler_text(const std::string& label, const std::string& version) {
  if (label.empty() || version.empty()) return label + version;
  const bool is_named = lower_case(version).find(lower_case(label)) != std::string::npos;
  return is_named ? version : fmt::format("{} ({})", label, version);
}

std::string origin_line(const Side& side, const Origin& origin) {
  const std::string name = side.selection.port.empty() || side.takes_fastest
                               ? Selection{side.selection.runs, join(origin.ports)}.text()
                               : side.selection.text();
  const std::string runs =
      fmt::format("{} from the run{} {}", counted(static_cast<long long>(origin.results), "result"),
                  origin.runs.size() == 1 ? "" : "s", join(origin.runs));
  const std::string compiler = compiler_text(origin.compiler, origin.compiler_version);
  if (compiler.empty() && origin.options.empty())
    return fmt::format("{} has {}; compiler and options are not recorded.", name, runs);
  return fmt::format("{} has {}, built by {} with {}.", name, runs,
                     compiler.empty() ? "an unrecorded compiler" : compiler,
                     origin.options.empty() ? "no options" : join(origin.options, " "));
}

}  // namespace

Bullets origin_lines(const Sides& sides) {
  Bullets lines;
  for (const Side* side : {&sides.base, &sides.other}) {
    for (const Origin& origin : origins_of(*side)) lines.items.push_back(origin_line(*side, origin));
  }
  return lines;
}

Json origins_json(const Side& side) {
  return json_list(origins_of(side), [](const Origin& origin) {
    return Json::object({{"runs", origin.runs},
                         {"ports", origin.ports},
                         {"compiler", origin.compiler},
                         {"compiler_version", origin.compiler_version},
                         {"options", origin.options},
                         {"results", origin.results}});
  });
}

void add_origin_columns(Table& table) {
  for (const char* side : {"base", "other"}) {
    for (const char* fact : {"run", "compiler", "options"})
      table.columns.push_back({fmt::format("{}_{}", side, fact)});
  }
  table.columns.push_back({"base_port"});
}

void add_origin_cells(Row& row, const Result* base, const Result* other) {
  const Result none;
  for (const Result* result : {base ? base : &none, other ? other : &none}) {
    row.emplace_back(result->run);
    row.emplace_back(compiler_text(result->build.compiler, result->build.compiler_version));
    row.emplace_back(join(result->build.options, " "));
  }
  row.emplace_back((base ? *base : none).port);
}

}  // namespace isokern
