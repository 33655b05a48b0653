#include "compare/movement.hpp"

#include <cmath>

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

std::array<std::string_view, 3> key_of(const Pair& pair, bool by_port) {
  const Result& named = pair.named();
  return {named.pattern, named.point, by_port ? named.port : std::string_view()};
}

LogRatio log_change(const Move& move) {
  const LogRatio& before = move.before->log_ratio;
  const LogRatio& after = move.after->log_ratio;
  return {after.pattern, after.value - before.value, std::hypot(before.noise, after.noise),
          after.drift - before.drift, std::hypot(before.shift, after.shift)};
}

std::vector<Move> common_points(const Comparison& before, const Comparison& after) {
  const bool by_port = pairs_by_port(before.sides) || pairs_by_port(after.sides);
  std::multimap<std::array<std::string_view, 3>, const Pair*> earlier;
  for (const Pair& pair : before.pairs) {
    if (pair.comparable()) earlier.emplace(key_of(pair, by_port), &pair);
  }
  std::vector<Move> moves;
  for (const Pair& pair : after.pairs) {
    if (!pair.comparable()) continue;
    const auto [first, last] = earlier.equal_range(key_of(pair, by_port));
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      // The two ratios must be comparable with one another, as two times must.
      return make_pair_of(entry.second->base.result, pair.base.result, after.rules).comparable();
    });
    if (same != last) moves.push_back({same->second, &pair});
  }
  return moves;
}

}  // namespace

Movement movement_between(const Comparison& before, const Comparison& after) {
  Movement movement{.before_name = before.other_name + " / " + before.base_name,
                    .moves = common_points(before, after)};
  std::vector<double> all_before;
  for (const Pair& pair : before.pairs) {
    if (pair.comparable()) all_before.push_back(pair.log_ratio.value);
  }
  movement.points_before = all_before.size();
  if (!all_before.empty()) movement.geomean_of_all_before = std::exp(mean(all_before));
  if (movement.moves.empty()) return movement;

  std::ranges::stable_sort(movement.moves, std::greater(),
                           [](const Move& move) { return std::abs(log_change(move).value); });
  std::vector<double> logs_before;
  std::vector<LogRatio> changes;
  for (const Move& move : movement.moves) {
    logs_before.push_back(move.before->log_ratio.value);
    changes.push_back(log_change(move));
  }
  movement.change = estimate_geomean(changes);
  movement.geomean_before = std::exp(mean(logs_before));
  movement.geomean_after = movement.geomean_before * movement.change.geomean;
  return movement;
}

Request earlier_request(Request request, const TimeChoice& time, std::string_view before) {
  request.metric = time.metric;
  request.estimator = time.estimator;
  request.baseline.clear();
  const Names sides = split(before, ',');
  if (sides.size() == 2) {
    request.base = parse_selection(sides[0]);
    request.other = parse_selection(sides[1]);
    return request;
  }
  const Selection run =
      parse_selection(before.ends_with(':') ? std::string(before) : std::string(before) + ':');
  if (sides.size() != 1 || !run.port.empty() || request.base.port == request.other.port) {
    fail("--before '{}' does not name two sides; write them as BASE,OTHER, such as old:triton,old:cutile",
         before);
  }
  request.base.runs = request.other.runs = run.runs;
  return request;
}

}  // namespace isokern
