#include "tools/commands/judging.hpp"

#include "compare/limits.hpp"
#include "tools/store_options.hpp"

namespace isokern {

Options PairArguments::side_options(bool required) {
  Scope& scope = unfinished.scope;
  return {
      {.name = "BASE",
       .help = "PORT (its newest version), RUN:PORT, RUN: (every port, by name) or OLD+NEW:PORT (NEW wins)",
       .target = &base,
       .required = required},
      {.name = "OTHER",
       .help = "The side to judge, written likewise",
       .target = &other,
       .required = required},
      {"--pattern", "Only these patterns", &scope.patterns, "GLOB"},
      {"--point", "Only these points", &scope.points, "GLOB"},
      {"--port", "Only these ports of a whole run", &scope.ports, "NAME"},
      {"--device", "Only this kind of device: host, or part of a GPU's name", &scope.device, "KIND"},
      db_option(db)};
}

Options PairArguments::ratio_options() {
  return {
      {"--tie", "A tie is within this, and 0 means equal; by default the measured noise", &tie, "PERCENT"},
      {"--metric",
       "Which time; by default kernel, or span under the events timer",
       &unfinished.metric,
       "METRIC",
       {"kernel", "span"}},
      {"--estimator",
       "How samples become a time; by default as the sweeps did",
       &unfinished.estimator,
       "ESTIMATOR",
       {"midmean", "median", "min"}},
      {"--baseline", "What to grade against; by default compile, else floor", &unfinished.baseline, "PORT"},
      {"--mix-conditions", "Also pair times from different GPUs, timers or cache states, flagged",
       &unfinished.mix_conditions}};
}

Request PairArguments::request() const {
  Request request = unfinished;
  if (!base.empty() || !other.empty()) {
    request.base = parse_selection(base);
    request.other = parse_selection(other);
  }
  if (!tie.empty()) request.tie_share = parse_percent("--tie", tie);
  return request;
}

}  // namespace isokern
