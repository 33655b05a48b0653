#include "compare/selection.hpp"

#include <future>
#include <ranges>
#include <set>

#include "compare/lone_tables.hpp"
#include "compare/newest_version.hpp"
#include "corpus/support/error.hpp"

namespace isokern {
namespace {

using Series = std::vector<SeriesEntry>;

Names distinct(const Series& series, std::string SeriesEntry::* member) {
  std::set<std::string> names;
  for (const SeriesEntry& entry : series) names.insert(entry.*member);
  return {names.begin(), names.end()};
}

bool is_automatic(const std::string& device) { return device.empty() || device == "auto"; }

[[noreturn]] void fail_on_unknown_port(const Store& store, const Selection& selection,
                                       const std::string& port, const Series& known) {
  const std::string hint = selection.runs.empty() && store.find_run(port)
                               ? fmt::format("; the run of that name is written '{}:'", port)
                               : suggestion(port, distinct(known, &SeriesEntry::port));
  const std::string place =
      selection.runs.empty() ? "" : fmt::format(" in run '{}'", join(selection.runs, "+"));
  fail_at({store.path()}, "has no results of port '{}'{}{}", port, place, hint);
}

Series series_in_runs(const Store& store, const Names& runs) {
  Series known = runs.empty() ? store.series("") : Series{};
  for (const std::string& run : runs) {
    for (SeriesEntry& entry : store.series(store.run_named(run).name)) known.push_back(std::move(entry));
  }
  return known;
}

/// An imported port may have commas in its own name, as `sort<int,4>` does.
Names ports_named(const Selection& selection, const Series& known, const Store& store) {
  const Names stored = distinct(known, &SeriesEntry::port);
  const Names ports = contains(stored, selection.port) ? Names{selection.port} : split(selection.port, ',');
  for (const std::string& port : ports) {
    if (!contains(stored, port)) fail_on_unknown_port(store, selection, port, known);
  }
  return ports;
}

Series selected(const Series& known, const Store& store, const Selection& selection, const Scope& scope) {
  const Names ports = selection.port.empty() ? scope.ports : ports_named(selection, known, store);
  Series chosen = known;
  std::erase_if(chosen,
                [&](const SeriesEntry& entry) { return !ports.empty() && !contains(ports, entry.port); });
  return chosen;
}

/// The series of both sides on the kinds of device that both have.
Series on_shared_devices(const Series& a, const Series& b) {
  Series shared;
  for (const auto& [own, rival] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const Names devices = distinct(*rival, &SeriesEntry::device);
    for (const SeriesEntry& entry : *own) {
      if (contains(devices, entry.device)) shared.push_back(entry);
    }
  }
  return shared;
}

NewestVersion read_union(const Store& store, const Names& runs, ResultQuery query) {
  if (runs.size() <= 1) {
    query.run = runs.empty() ? "" : runs.front();
    return read_newest_version(store, query);
  }
  NewestVersion all;
  std::set<std::array<std::string, 4>> places;
  const auto take_new = [&](std::vector<Result>& from, std::vector<Result>& into) {
    for (Result& result : from) {
      if (places.insert({result.pattern, result.point, result.port, result.conditions.device}).second)
        into.push_back(std::move(result));
    }
  };
  for (const std::string& run : runs | std::views::reverse) {
    query.run = run;
    NewestVersion own = read_newest_version(store, query);
    take_new(own.results, all.results);
    take_new(own.outdated, all.outdated);
  }
  return all;
}

Side read_side(const Store& store, const Selection& selection, const Series& own, const Series& shared,
               const Scope& scope, bool with_samples) {
  const Names ports = distinct(own, &SeriesEntry::port);
  Side side{.selection = selection,
            .query = {.patterns = scope.patterns,
                      .ports = selection.port.empty() ? scope.ports : ports,
                      .points = scope.points,
                      .newest_only = true,
                      .with_samples = with_samples},
            .ports = ports,
            .takes_fastest = !selection.port.empty() && ports.size() > 1};
  if (!is_automatic(scope.device)) {
    side.query.device = choose_device(own, scope.device);
  } else if (selection.runs.empty()) {
    side.query.device = choose_device(shared.empty() ? own : shared, "");
    side.other_devices = distinct(own, &SeriesEntry::device);
    std::erase(side.other_devices, *side.query.device);
  }
  NewestVersion found = read_union(store, selection.runs, side.query);
  side.results = std::move(found.results);
  side.outdated = std::move(found.outdated);
  return side;
}

/// A misspelt --pattern, --point or --port must not quietly shrink a comparison.
void require_matches(const Sides& sides, const Scope& scope) {
  const auto require = [&](const char* flag, const Names& wanted, std::string Result::* member) {
    for (const std::string& name : wanted) {
      const auto matches = [&](const Result& result) { return glob_matches(name, result.*member); };
      const auto has_match = [&](const Side& side) {
        return std::ranges::any_of(side.results, matches) || std::ranges::any_of(side.outdated, matches);
      };
      if (has_match(sides.base) || has_match(sides.other)) continue;
      fail("{} '{}' matches no result of {} or {}{}", flag, name, sides.base.selection.text(),
           sides.other.selection.text(),
           sides.base.other_devices.empty() ? "" : " on the device measured last; --device names another");
    }
  };
  require("--pattern", scope.patterns, &Result::pattern);
  require("--point", scope.points, &Result::point);
  require("--port", scope.ports, &Result::port);
}

}  // namespace

std::string Selection::text() const { return runs.empty() ? port : join(runs, "+") + ':' + port; }

Selection parse_selection(std::string_view text) {
  // The first colon of `thrust::sort` ends no run's name.
  const size_t colon = text.find(':') == text.find("::") ? std::string_view::npos : text.find(':');
  Selection selection{.port = std::string(colon == std::string_view::npos ? text : text.substr(colon + 1))};
  if (colon != std::string_view::npos) selection.runs = split(text.substr(0, colon), '+');
  if (text.empty() || contains(selection.runs, ""))
    fail("'{}' is not PORT, RUN:PORT, RUN: or OLD+NEW:PORT", text);
  return selection;
}

std::string choose_device(const Series& series, const std::string& wanted) {
  if (series.empty()) fail("there are no results to choose a device from");
  const auto precedence = [](const SeriesEntry& entry) {
    return std::pair(!is_only_built(entry.device), entry.newest);
  };
  if (is_automatic(wanted)) return std::ranges::max(series, {}, precedence).device;
  const Names devices = distinct(series, &SeriesEntry::device);
  if (contains(devices, wanted)) return wanted;
  Names matching = devices;
  std::erase_if(matching, [&](const std::string& name) {
    return lower_case(name).find(lower_case(wanted)) == std::string::npos;
  });
  if (matching.size() != 1) {
    fail("--device '{}' must name one of the kinds that these results are from: '{}'", wanted,
         join(devices, "', '"));
  }
  return matching.front();
}

Sides select_sides(const Store& store, const Selection& base, const Selection& other, const Scope& scope,
                   bool with_samples) {
  const Series in_base_runs = series_in_runs(store, base.runs);
  const Series base_series = selected(in_base_runs, store, base, scope);
  const Series other_series = selected(
      other.runs == base.runs ? in_base_runs : series_in_runs(store, other.runs), store, other, scope);
  const Series shared = on_shared_devices(base_series, other_series);
  // Reading is most of a large comparison's time, so the second side has a thread and a connection of its
  // own.
  const std::optional<Store> twin = store.twin();
  std::future<Side> other_side = std::async(twin ? std::launch::async : std::launch::deferred, [&] {
    return read_side(twin ? *twin : store, other, other_series, shared, scope, with_samples);
  });
  Sides sides{read_side(store, base, base_series, shared, scope, with_samples), other_side.get()};
  require_matches(sides, scope);
  for (const auto& [side, rival] : {std::tie(sides.base, sides.other), std::tie(sides.other, sides.base)}) {
    if (side.takes_fastest && !scope.ports.empty())
      fail("{} names its own series, so leave out --port", side.selection.text());
    if (side.takes_fastest && !rival.is_one_series()) {
      fail("{} is the fastest of several series, and needs one port on the other side, as in {}{}",
           side.selection.text(), rival.selection.text(), rival.ports.front());
    }
  }
  pair_lone_tables(store, sides);
  return sides;
}

std::vector<Result> results_beside(const Store& store, const Side& side, const std::string& port) {
  ResultQuery query = side.query;
  query.ports = {port};
  query.with_launches = false;
  return under_alias(read_union(store, side.selection.runs, query).results, side);
}

}  // namespace isokern
