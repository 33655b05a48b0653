#include "compare/models.hpp"

#include <cmath>

namespace isokern {
namespace {

/// Returns the point's noise, in microseconds of the model.
double add_point(ModelWorth& model, const AuditedPair* pair, double occurrences) {
  ++model.points;
  if (!pair || (!pair->base.timing && !pair->other.timing)) return 0;
  const double us = occurrences * (pair->base.timing ? pair->base : pair->other).timing->us;
  ++model.measured;
  model.captured_us += us;
  if (!pair->comparable()) return 0;
  ++model.comparable;
  model.unfair += pair->audit && !pair->audit->findings.empty() ? 1 : 0;
  model.base_us += us;
  model.other_us += occurrences * pair->other.timing->us;
  return us * pair->tie_share;
}

}  // namespace

std::vector<ModelWorth> worth_to_models(const Comparison& comparison, const std::vector<Pattern>& patterns) {
  std::map<std::pair<std::string, std::string>, const AuditedPair*> pairs;
  for (const AuditedPair& pair : comparison.pairs) {
    if (!pairs.emplace(std::pair(pair.named().pattern, pair.named().point), &pair).second)
      fail("a model runs one port at each point; name one on each side, as in RUN:PORT, or with --port");
  }
  std::map<std::string, ModelWorth> models;
  for (const Pattern& pattern : patterns) {
    // The points of a pattern share a kernel, so their noise adds up; that of patterns adds in squares.
    std::map<std::string, double> noise_us;
    for (const Point& point : pattern.points) {
      const auto pair = pairs.find({pattern.name, point.name});
      for (const auto& [name, count] : point.models) {
        if (count > 0)
          noise_us[name] += add_point(models[name], pair == pairs.end() ? nullptr : pair->second,
                                      static_cast<double>(count));
      }
    }
    for (const auto& [name, us] : noise_us) models[name].noise_us = std::hypot(models[name].noise_us, us);
  }
  std::vector<ModelWorth> ranked;
  for (const auto& [name, model] : models) ranked.emplace_back(model).name = name;
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const ModelWorth& model) { return std::abs(model.change_us()); });
  return ranked;
}

}  // namespace isokern
