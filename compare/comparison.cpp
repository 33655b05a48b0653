#include "compare/comparison.hpp"

#include <set>

#include "compare/grades.hpp"
#include "corpus/support/error.hpp"

namespace isokern {
namespace {

bool has_only_spans(const Side& side) {
  return std::ranges::none_of(side.results,
                              [](const Result& result) { return result.kernel_us.has_value(); }) &&
         std::ranges::any_of(side.results, [](const Result& result) { return result.span_us.has_value(); });
}

bool stored_minima(const Side& side) {
  const auto minimum = [](const Result& result) { return result.conditions.estimator == "min"; };
  return std::ranges::any_of(side.results, minimum) &&
         std::ranges::all_of(side.results, [&](const Result& result) {
           return result.status != Status::ok || minimum(result);
         });
}

/// A median can be had of any result's rounds, so one that stored another estimator turns the choice to that.
bool stored_midmeans(const Sides& sides) {
  std::set<std::string_view> stored;
  for (const Side* side : {&sides.base, &sides.other}) {
    for (const Result& result : side->results) {
      if (result.status == Status::ok) stored.insert(result.conditions.estimator);
    }
  }
  return stored.contains("midmean") && !stored.contains("median") && !stored.contains("min");
}

TimeChoice choose_time(const Sides& sides, const Request& request) {
  TimeChoice choice;
  if (has_only_spans(sides.base) || has_only_spans(sides.other)) choice.metric = "span";
  if (stored_midmeans(sides)) choice.estimator = "midmean";
  if (stored_minima(sides.base) && stored_minima(sides.other)) choice.estimator = "min";
  if (!request.metric.empty()) choice.metric = request.metric;
  if (!request.estimator.empty()) choice.estimator = request.estimator;
  return choice;
}

/// As the user wrote it, but `RUN:` without its colon, which would read badly in a sentence.
std::string name_of(const Selection& selection) {
  return selection.port.empty() ? join(selection.runs, "+") : selection.text();
}

Yardstick named_baseline(const Store& store, const Side& side, const Request& request) {
  const Selection selection = parse_selection(request.baseline);
  if (selection.port.empty()) fail("--baseline needs a port, as in 'floor' or '{}floor'", selection.text());
  if (selection.runs.empty()) {
    Yardstick from_own_runs(store, side, selection.port);
    if (from_own_runs.ever_passed()) return from_own_runs;
  }
  Side found = select_sides(store, side.selection, selection, request.scope, side.query.with_samples).other;
  if (found.takes_fastest) fail("--baseline takes one port, not the fastest of '{}'", selection.text());
  return Yardstick(std::move(found.results));
}

void grade(Comparison& comparison, const Store& store, const Request& request) {
  const Sides& sides = comparison.sides;
  const std::array<Yardstick, 2> compiled{Yardstick(store, sides.base, kBaselines[0]),
                                          Yardstick(store, sides.other, kBaselines[0])};
  const bool named = !request.baseline.empty();
  // Both sides get the same baseline, or their grades could not be set side by side.
  const bool has_compiled = compiled[0].ever_passed() || compiled[1].ever_passed();
  const std::string baseline_name = named ? request.baseline : std::string(kBaselines[has_compiled ? 0 : 1]);

  const auto baseline_of = [&](const Side& side) {
    return named ? named_baseline(store, side, request) : Yardstick(store, side, baseline_name);
  };
  const auto grade_side = [&](Entry Pair::* member, const Yardstick& baseline,
                              const Yardstick& compiled_here) {
    for (Pair& pair : comparison.pairs) {
      Entry& entry = pair.*member;
      if (!entry.result || (!named && !entry.graded.grade.empty())) continue;
      entry.graded = grade_of(*entry.result, baseline, compiled_here, comparison.rules);
      if (!entry.graded.grade.empty()) comparison.baseline = baseline_name;
    }
  };
  Yardstick baseline = baseline_of(sides.base);
  grade_side(&Pair::base, baseline, compiled[0]);
  const auto source_of = [](const Side& side) {
    return std::tie(side.selection.runs, side.query.device, side.pattern_alias);
  };
  if (named || source_of(sides.base) != source_of(sides.other)) baseline = baseline_of(sides.other);
  grade_side(&Pair::other, baseline, compiled[1]);
}

std::string why_not_valid(const Entry& entry, const std::string& name, const TimeChoice& time) {
  if (entry.outdated) return name + ": not measured with its newest source, checks, compiler and options";
  if (!entry.result) return name + ": no result";
  if (entry.result->status == Status::unsupported && is_stand_in(entry.result->conditions.device))
    return name + ": unsupported on the host";
  if (entry.result->status != Status::ok) return fmt::format("{}: {}", name, name_of(entry.result->status));
  if (time.metric == "kernel" && !entry.result->kernel_us && entry.result->span_us) {
    return name + ": no kernel time under the events timer (--metric span compares spans)";
  }
  return fmt::format("{}: no {} of the {} time", name, estimator_in_words(time), time.metric);
}

}  // namespace

Comparison compare_sides(Sides sides, const Request& request) {
  Comparison comparison;
  comparison.base_name = name_of(sides.base.selection);
  comparison.other_name = name_of(sides.other.selection);
  comparison.rules = {choose_time(sides, request), request.tie_share, request.mix_conditions};
  comparison.sides = std::move(sides);
  std::vector<Pair> pairs = pair_up(comparison.sides, comparison.rules);
  comparison.pairs.reserve(pairs.size());
  for (Pair& pair : pairs) {
    std::optional<Audit> audit;
    if (is_auditable(pair)) {
      const Sides& chosen = comparison.sides;
      // A finding is about the series that won, which the side's name does not tell.
      const bool same_winner = pair.base.result->port == pair.other.result->port;
      const auto name = [&](const Side& side, const Entry& entry, const std::string& of_side) {
        return side.takes_fastest && !same_winner ? entry.result->port : of_side;
      };
      audit = audit_pair(pair, name(chosen.base, pair.base, comparison.base_name),
                         name(chosen.other, pair.other, comparison.other_name));
    }
    std::optional<Cause> cause = likely_cause(pair);
    comparison.pairs.push_back({std::move(pair), std::move(audit), std::move(cause)});
  }
  return comparison;
}

Comparison compare(const Store& store, const Request& request) {
  const bool with_samples = request.estimator == "min" || request.estimator == "midmean";
  Comparison comparison =
      compare_sides(select_sides(store, request.base, request.other, request.scope, with_samples), request);
  grade(comparison, store, request);
  return comparison;
}

std::string why_dropped(const Pair& pair, const Comparison& comparison) {
  Names causes;
  switch (pair.obstacle) {
    case Obstacle::none: return "";
    case Obstacle::pattern_changed: return "the pattern or the point changed between the two";
    case Obstacle::host_and_gpu: return "a time on the host is never paired with one that is not";
    case Obstacle::other_conditions:
      for (const auto& [condition, base, other] :
           differences(pair.base.result->conditions, pair.other.result->conditions)) {
        causes.push_back(fmt::format("{} {} against {}", condition, base, other));
      }
      return join(causes) + " (--mix-conditions pairs them anyway)";
    case Obstacle::not_valid:
      if (!pair.base.timing)
        causes.push_back(why_not_valid(pair.base, comparison.base_name, comparison.rules.time));
      if (!pair.other.timing)
        causes.push_back(why_not_valid(pair.other, comparison.other_name, comparison.rules.time));
  }
  return join(causes, "; ");
}

std::string label_of(const Pair& pair, const Comparison& comparison) {
  const Result& named = pair.named();
  return fmt::format("{}/{}{}", named.pattern, named.point,
                     pairs_by_port(comparison.sides) ? " " + named.port : "");
}

}  // namespace isokern
