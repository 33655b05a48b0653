#include "corpus/support/json.hpp"
#include "reports/models.hpp"
#include "reports/origins.hpp"
#include "reports/wording.hpp"

namespace isokern {
namespace {

Json or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json interval_json(const Interval& interval) { return std::array{interval.low, interval.high}; }

Json counts_json(const Counts& counts) {
  Json json = Json::object();
  for (const Count& count : counts) json[count.name] = count.count;
  return json;
}

Json groups_json(const std::vector<Group>& groups) {
  return json_list(groups, [](const Group& group) {
    return Json::object({{"name", group.name}, {"points", group.points}, {"geomean", group.geomean}});
  });
}

struct Member {
  const char* name;
  mutable Json value;  // So that it can be moved out of an initializer list.
};

/// An object that starts with the pair's names.
Json about(const Pair& pair, std::initializer_list<Member> members) {
  const Result& named = pair.named();
  Json json = Json::object();
  auto& object = json.get_ref<Json::object_t&>();
  object.reserve(3 + members.size());
  object.emplace_back("pattern", named.pattern);
  object.emplace_back("point", named.point);
  object.emplace_back("port", named.port);
  for (const auto& [name, value] : members) object.emplace_back(name, std::move(value));
  return json;
}

Json row_json(const AuditedPair* pair) {
  return about(
      *pair,
      {{"base_us", pair->base.time_us()},
       {"other_us", pair->other.time_us()},
       {"ratio", pair->ratio},
       {"verdict", name_of(pair->standing)},
       {"tie_share", pair->tie_share},
       {"family", or_null(pair->named().family)},
       {"base_grade", or_null(pair->base.graded.grade)},
       {"other_grade", or_null(pair->other.graded.grade)},
       {"fairness", name_of(pair->audit->verdict)},
       {"findings", json_list(pair->audit->findings, [](const Finding& finding) { return finding.rule; })},
       {"flags", flags_of(*pair)},
       {"likely_cause", cause_json(*pair)},
       {"base_port", pair->base.result->port}});
}

std::vector<const AuditedPair*> pairs_where(const Comparison& comparison,
                                            bool (*wanted)(const AuditedPair&)) {
  std::vector<const AuditedPair*> pairs;
  for (const AuditedPair& pair : comparison.pairs) {
    if (wanted(pair)) pairs.push_back(&pair);
  }
  return pairs;
}

Json dropped_rows_json(const Comparison& comparison) {
  const auto dropped = pairs_where(comparison, [](const AuditedPair& pair) { return !pair.comparable(); });
  return json_list(dropped, [&](const Pair* pair) {
    return about(*pair, {{"base_us", pair->base.time_us()},
                         {"other_us", pair->other.time_us()},
                         {"reason", why_dropped(*pair, comparison)}});
  });
}

Json movement_json(const Movement& movement) {
  const auto if_common = [&](const Json& value) { return movement.moves.empty() ? Json() : value; };
  const auto move_json = [](const Move& move) {
    return about(*move.after, {{"ratio_before", move.before->ratio},
                               {"ratio_after", move.after->ratio},
                               {"change", move.change()}});
  };
  return Json::object({{"name", movement.before_name},
                       {"comparable", movement.points_before},
                       {"geomean", movement.geomean_of_all_before},
                       {"common_points", movement.moves.size()},
                       {"common_geomean_before", if_common(movement.geomean_before)},
                       {"common_geomean_after", if_common(movement.geomean_after)},
                       {"change", if_common(movement.change.geomean)},
                       {"change_ci", if_common(interval_json(movement.change.resampled))},
                       {"moves", json_list(movement.moves, move_json)}});
}

Json influence_json(const Influence& few) {
  return Json::object(
      {{"points", few.points}, {"geomean_without", few.geomean_without}, {"share", few.share}});
}

}  // namespace

Json cause_json(const AuditedPair& pair) {
  if (!pair.cause) return {};
  return Json::object({{"kind", pair.cause->kind},
                       {"side", pair.cause->is_of_other ? "other" : "base"},
                       {"detail", pair.cause->detail}});
}

Json finding_json(const Finding& finding) {
  return Json::object({{"rule", finding.rule},
                       {"detail", finding.detail},
                       {"cure", finding.cure},
                       {"handicapped", or_null(finding.handicapped)}});
}

Json comparison_json(const Judgement& judgement) {
  const Comparison& comparison = judgement.comparison;
  const Summary& summary = judgement.summary;
  const std::optional<Estimate>& estimate = summary.estimate;
  const auto comparable = pairs_where(comparison, [](const AuditedPair& pair) { return pair.comparable(); });
  return Json::object({{"base", comparison.sides.base.selection.text()},
                       {"other", comparison.sides.other.selection.text()},
                       {"base_origins", origins_json(comparison.sides.base)},
                       {"other_origins", origins_json(comparison.sides.other)},
                       {"metric", comparison.rules.time.metric},
                       {"estimator", comparison.rules.time.estimator},
                       {"points", summary.coverage.points},
                       {"valid_base", summary.coverage.valid_base},
                       {"valid_other", summary.coverage.valid_other},
                       {"comparable", summary.coverage.comparable},
                       {"patterns", summary.coverage.patterns},
                       {"dropped", counts_json(summary.coverage.dropped)},
                       {"geomean", estimate ? Json(estimate->geomean) : Json()},
                       {"geomean_ci", estimate ? interval_json(estimate->resampled) : Json()},
                       {"geomean_ci_covers", or_null(interval_meaning(summary))},
                       {"noise_ci", estimate ? interval_json(estimate->remeasured) : Json()},
                       {"control_ratio", estimate ? Json(estimate->drift) : Json()},
                       {"pattern_geomean", summary.pattern_geomean},
                       {"median", summary.median},
                       {"faster", summary.faster},
                       {"tied", summary.tied},
                       {"slower", summary.slower},
                       {"fair_points", summary.fair_points},
                       {"fair_geomean", summary.fair_geomean},
                       {"influence", json_list(summary.influence, influence_json)},
                       {"grades", Json::object({{"baseline", or_null(comparison.baseline)},
                                                {"base", counts_json(summary.base_grades)},
                                                {"other", counts_json(summary.other_grades)}})},
                       {"cautions", cautions_about(judgement)},
                       {"failed_limits", judgement.breaches},
                       {"before", judgement.movement ? movement_json(*judgement.movement) : Json()},
                       {"by_port", groups_json(summary.by_port)},
                       {"by_family", groups_json(summary.by_family)},
                       {"by_pattern", groups_json(summary.by_pattern)},
                       {"by_cause", groups_json(summary.by_cause)},
                       {"by_model", judgement.models ? table_json(model_rows(*judgement.models)) : Json()},
                       {"top_slower", json_list(top_ten(summary, Standing::slower), row_json)},
                       {"top_faster", json_list(top_ten(summary, Standing::faster), row_json)},
                       {"rows", json_list(comparable, row_json)},
                       {"dropped_rows", dropped_rows_json(comparison)}});
}

Json audit_json(const Judgement& judgement) {
  const Comparison& comparison = judgement.comparison;
  const AuditSummary& audit = judgement.summary.audit;
  const auto pair_json = [](const AuditedPair* pair) {
    return about(*pair, {{"verdict", name_of(pair->audit->verdict)},
                         {"handicapped", or_null(pair->audit->handicapped)},
                         {"ratio", pair->comparable() ? Json(pair->ratio) : Json()},
                         {"findings", json_list(pair->audit->findings, finding_json)},
                         {"base_port", pair->base.result->port}});
  };
  const auto audited =
      pairs_where(comparison, [](const AuditedPair& pair) { return pair.audit.has_value(); });
  return Json::object({{"base", comparison.sides.base.selection.text()},
                       {"other", comparison.sides.other.selection.text()},
                       {"base_origins", origins_json(comparison.sides.base)},
                       {"other_origins", origins_json(comparison.sides.other)},
                       {"mirrors", audit.mirrors},
                       {"fair", audit.fair},
                       {"unfair", audit.unfair},
                       {"unknown", audit.unknown},
                       {"pairs", json_list(audited, pair_json)}});
}

}  // namespace isokern
