#include "compare/rerun.hpp"

#include "compare/grades.hpp"
#include "corpus/support/error.hpp"
#include "corpus/support/numbers.hpp"

namespace isokern {
namespace {

size_t parse_worst(std::string_view only) {
  constexpr std::string_view kPrefix = "worst:";
  const size_t count =
      only.starts_with(kPrefix) ? parse_whole<size_t>(only.substr(kPrefix.size())).value_or(0) : 0;
  if (count == 0) fail("--only takes failed, changed or worst:N with N from 1, not '{}'", only);
  return count;
}

std::optional<double> slowdown(const Result& result, const std::vector<const Result*>& at_point) {
  const PairingRules rules{.time = {.metric = result.kernel_us ? "kernel" : "span"}};
  std::map<std::string_view, double> ratios;
  for (const Result* rival : at_point) {
    const Pair pair = make_pair_of(rival, &result, rules);
    if (pair.comparable() && rival != &result) ratios[rival->port] = pair.ratio;
  }
  for (const std::string_view baseline : kBaselines) {
    if (ratios.contains(baseline)) return ratios[baseline];
  }
  if (ratios.empty()) return std::nullopt;
  return std::ranges::max_element(ratios, {}, [](const auto& entry) { return entry.second; })->second;
}

std::vector<const Result*> worst(std::span<const Result> newest, const std::vector<const Result*>& candidates,
                                 size_t count) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Result*>> points;
  for (const Result& result : newest) points[{result.pattern, result.point}].push_back(&result);
  std::multimap<double, const Result*, std::greater<>> ranked;
  for (const Result* result : candidates) {
    if (const auto ratio = slowdown(*result, points[{result->pattern, result->point}]))
      ranked.emplace(*ratio, result);
  }
  std::vector<const Result*> picked;
  for (const auto& [ratio, result] : ranked) {
    if (picked.size() < count) picked.push_back(result);
  }
  return picked;
}

}  // namespace

std::vector<RerunKey> pick_reruns(std::span<const Result> newest, std::string_view only, const Names& ports) {
  std::vector<const Result*> picked;
  for (const Result& result : newest) {
    if (ports.empty() || contains(ports, result.port)) picked.push_back(&result);
  }
  if (only == "failed") {
    std::erase_if(picked, [](const Result* result) { return !is_failure(result->status); });
  } else {
    if (ports.empty())
      std::erase_if(picked, [](const Result* result) { return contains(kBaselines, result->port); });
    picked = worst(newest, picked, parse_worst(only));
  }
  std::vector<RerunKey> keys;
  for (const Result* result : picked) keys.push_back({result->pattern, result->point, result->port});
  return keys;
}

}  // namespace isokern
