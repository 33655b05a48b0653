#include "compare/overview.hpp"

#include "compare/grades.hpp"
#include "corpus/support/error.hpp"

namespace isokern {
namespace {

using SidePairs = std::vector<std::pair<Selection, Selection>>;

/// The series that a reader most wants to see come first.
constexpr std::array<std::string_view, 3> kLeading{"tuned", "triton", "cutile"};

/// A series that is `unsupported` throughout has nothing to show, and would be a useless baseline.
Names ports_on(const Store& store, const Scope& scope, const std::string& device) {
  Names ports;
  for (const SeriesEntry& entry : store.series("")) {
    if (entry.device != device) continue;
    const ResultQuery in_scope{.patterns = scope.patterns,
                               .ports = {entry.port},
                               .points = scope.points,
                               .device = device,
                               .newest_only = true};
    bool ran = false;
    store.for_each_result(in_scope,
                          [&](const Result& result) { ran |= result.status != Status::unsupported; });
    if (ran) ports.push_back(entry.port);
  }
  std::ranges::stable_sort(ports, {},
                           [](const std::string& port) { return std::ranges::find(kLeading, port); });
  return ports;
}

Selection sensible_baseline(const Names& ports) {
  for (const std::string_view port :
       {kBaselines[0], kBaselines[1], std::string_view("naive"), std::string_view("torch")}) {
    if (contains(ports, port)) return {.port = std::string(port)};
  }
  return {.port = ports.front()};
}

SidePairs series_against(const Selection& baseline, const Names& ports, const Names& wanted) {
  SidePairs pairs;
  const auto add = [&](const Selection& base, const std::string& port) {
    if (base.text() != port && (wanted.empty() || contains(wanted, port)))
      pairs.push_back({base, {.port = port}});
  };
  for (const std::string& port : ports) add(baseline, port);
  for (const std::string& port : ports) {
    Names origins{port.substr(0, port.find('@'))};
    if (origins[0] == "cutile") origins.push_back("triton" + port.substr(origins[0].size()));
    for (const std::string& origin : origins) {
      if (contains(ports, origin) && origin != baseline.text()) add({.port = origin}, port);
    }
  }
  return pairs;
}

SidePairs last_two_runs(const Store& store) {
  const std::vector<Run> runs = store.runs();
  if (runs.size() < 2)
    fail_at({store.path()}, "has one series in one run, so there is nothing to compare it with");
  return {{{.runs = {runs[runs.size() - 2].name}}, {.runs = {runs.back().name}}}};
}

}  // namespace

std::vector<Request> overview_requests(const Store& store, const Request& request) {
  const std::vector<SeriesEntry> series = store.series("");
  if (series.empty()) fail_at({store.path()}, "has no results");
  const std::string device = choose_device(series, request.scope.device);
  const Names ports = ports_on(store, request.scope, device);
  if (ports.empty())
    fail_at({store.path()}, "has no result to report on this device, for these patterns and points");
  for (const std::string& port : request.scope.ports) {
    if (!contains(ports, port))
      fail_at({store.path()}, "has no results of port '{}'{}", port, suggestion(port, ports));
  }

  const Selection baseline =
      request.baseline.empty() ? sensible_baseline(ports) : parse_selection(request.baseline);
  SidePairs pairs = series_against(baseline, ports, request.scope.ports);
  if (pairs.empty() && ports.size() > 1)
    fail("--port names only the baseline, {}; --baseline names another", baseline.text());
  if (pairs.empty()) pairs = last_two_runs(store);

  std::vector<Request> requests;
  for (auto& [base, other] : pairs) {
    Request& next = requests.emplace_back(request);
    next.base = std::move(base);
    next.other = std::move(other);
    next.scope.ports.clear();
    if (next.base.runs.empty()) next.scope.device = device;
  }
  return requests;
}

}  // namespace isokern
