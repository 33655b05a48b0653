#include <iostream>

#include "corpus/support/json.hpp"
#include "corpus/support/log.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"
#include "tools/workflows/needs.hpp"

namespace isokern {
namespace {

struct ListArguments {
  CorpusArguments corpus;
  bool needs = false;
  std::string format;
};

Names point_names(const ChosenPattern& chosen, bool checks) {
  Names names;
  for (const Point* point : chosen.points) {
    if (point->is_check == checks) names.push_back(point->name);
  }
  return names;
}

Names port_names(const ChosenPattern& chosen) {
  Names names;
  for (const Series& series : chosen.series) {
    if (series.port) names.push_back(series.name);
  }
  return names;
}

std::vector<PointNeeds> needs_of(const ChosenPattern& chosen) {
  std::vector<PointNeeds> needs;
  for (const Point* point : chosen.points) {
    if (!point->is_check) needs.push_back(needs_of(chosen.pattern->graph_at(*point)));
  }
  return needs;
}

Json to_json(const ChosenPattern& chosen, bool with_needs) {
  Json pattern = Json::object({{"name", chosen.pattern->name},
                               {"family", chosen.pattern->family},
                               {"summary", chosen.pattern->summary},
                               {"points", point_names(chosen, false)},
                               {"checks", point_names(chosen, true)},
                               {"ports", port_names(chosen)}});
  for (const PointNeeds& needs : with_needs ? needs_of(chosen) : std::vector<PointNeeds>{}) {
    pattern["needs"][needs.point] = {
        {"bytes", needs.bytes}, {"flops", needs.flops}, {"reference_bytes", needs.reference_bytes}};
  }
  return pattern;
}

Table table_of_needs(const ChosenCorpus& corpus) {
  Table table{{{"pattern"},
               {"point"},
               number_column("moves, MB"),
               number_column("computes, GFLOP"),
               number_column("needs to be gated, GB")}};
  const auto in_units = [](int64_t count, double unit) {
    return fmt::format("{:.2f}", static_cast<double>(count) / unit);
  };
  for (const ChosenPattern& chosen : corpus.patterns) {
    for (const PointNeeds& needs : needs_of(chosen)) {
      table.rows.push_back({chosen.pattern->name, needs.point, in_units(needs.bytes, 1e6),
                            in_units(needs.flops, 1e9), in_units(needs.reference_bytes, 1e9)});
    }
  }
  return table;
}

ExitCode run(ListArguments& arguments) {
  arguments.corpus.choice.retrace = false;
  const ChosenCorpus corpus = arguments.corpus.choose();
  const bool is_named = !arguments.corpus.choice.patterns.empty();
  Table table{{{"pattern"}, {"family"}, {"points"}, {"checks"}, {"ports"}}};
  for (const ChosenPattern& chosen : corpus.patterns) {
    table.rows.push_back({chosen.pattern->name, chosen.pattern->family, join(point_names(chosen, false), " "),
                          join(point_names(chosen, true), " "), join(port_names(chosen), " ")});
    for (const auto& port : chosen.ports) {
      if (!port->error.empty()) log::warn("{}", port->error);
    }
  }
  if (const Format format = format_named(arguments.format); format == Format::json) {
    const auto describe = [&](const ChosenPattern& chosen) {
      return to_json(chosen, arguments.needs || is_named);
    };
    std::cout << json_text(Json::object({{"patterns", json_list(corpus.patterns, describe)}})) << '\n';
  } else {
    write_table(std::cout, arguments.needs ? table_of_needs(corpus) : table, format);
    if (is_named && !arguments.needs && format == Format::table) {
      std::cout << '\n';
      write_table(std::cout, table_of_needs(corpus), format);
    }
  }
  return corpus.errors.empty() ? kExitOk : kExitCannotRun;
}

}  // namespace

Command list_command() {
  const auto arguments = std::make_shared<ListArguments>();
  return {"list",
          "List patterns with their points and ports",
          {"isokern list", "isokern list '*norm' --format json"},
          arguments->corpus.options() +
              Options{{"--needs", "List what each point moves, computes and needs of a GPU's memory instead",
                       &arguments->needs},
                      format_option(arguments->format)},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
