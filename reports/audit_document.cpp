#include <cmath>

#include "reports/origins.hpp"
#include "reports/wording.hpp"

namespace isokern {
namespace {

std::string verdicts_text(const Judgement& judgement) {
  const AuditSummary& audit = judgement.summary.audit;
  std::string text = fmt::format("{} fair, {} unfair, {} unknown.", audit.fair, audit.unfair, audit.unknown);
  if (audit.unknown > 0) text += " A pair is unknown if a side has no recorded launches.";
  if (!audit.mirrors && audit.unfair > 0) {
    text += fmt::format(
        " {} and {} do not claim to be mirrors, so the findings are what explains the gap, not faults.",
        judgement.comparison.base_name, judgement.comparison.other_name);
  }
  return text;
}

Section pair_section(const AuditedPair& pair, const Judgement& judgement) {
  const Audit& audit = *pair.audit;
  std::string heading = label_of(pair, judgement.comparison);
  if (pair.comparable()) heading += ", " + ratio_text(pair.ratio);
  if (judgement.summary.audit.mirrors)
    heading += audit.handicapped.empty() ? ": unfair" : ": unfair to " + audit.handicapped;
  Bullets findings;
  for (const Finding& finding : audit.findings) {
    findings.items.push_back(
        fmt::format("{}: {}. {}{}", finding.rule, finding.detail,
                    judgement.summary.audit.mirrors ? "" : "These are not like for like. ", finding.cure));
  }
  return {heading, {findings}};
}

Table rules_table(const Judgement& judgement) {
  Table rules{{{"rule"}, {"pairs", Align::right}, {"for example"}, {"evidence"}}};
  for (const RuleCount& rule : judgement.summary.audit.rules) {
    rules.rows.push_back(
        {rule.rule, rule.pairs, label_of(*rule.example, judgement.comparison), rule.finding->detail});
  }
  return rules;
}

}  // namespace

Section audit_section(const Judgement& judgement) {
  const AuditSummary& audit = judgement.summary.audit;
  if (audit.fair + audit.unfair == 0) return {};
  return {audit.mirrors || audit.unfair == 0 ? "Audit" : "What explains the gap",
          {Paragraph{verdicts_text(judgement)}, rules_table(judgement)}};
}

Document audit_document(const Judgement& judgement, bool all_rows) {
  const Summary& summary = judgement.summary;
  Section opening{"Audit of " + title_of(judgement.comparison), {Paragraph{verdicts_text(judgement), true}}};
  if (summary.estimate) {
    opening.blocks.emplace_back(
        Paragraph{fmt::format("The geomean is {} over all comparable pairs, and {} over the fair ones.",
                              ratio_text(summary.estimate->geomean),
                              summary.fair_geomean ? ratio_text(*summary.fair_geomean) : "undefined")});
  }
  const size_t unaudited =
      summary.coverage.points - summary.audit.fair - summary.audit.unfair - summary.audit.unknown;
  if (unaudited > 0) {
    opening.blocks.emplace_back(
        Paragraph{fmt::format("Not audited, for want of an ok result of the same pattern on both sides: {}.",
                              counted(static_cast<long long>(unaudited), "point"))});
  }
  opening.blocks.emplace_back(origin_lines(judgement.comparison.sides));
  Document document{opening};
  std::vector<const AuditedPair*> unfair;
  for (const AuditedPair& pair : judgement.comparison.pairs) {
    if (pair.audit && pair.audit->verdict == Fairness::unfair) unfair.push_back(&pair);
  }
  std::ranges::stable_sort(unfair, std::greater(), [](const AuditedPair* pair) {
    return pair->comparable() ? std::abs(std::log(pair->ratio)) : 0;
  });
  if (!all_rows && unfair.size() > kTop) {
    const Paragraph more{
        fmt::format("Below are the {} of these {} pairs with the widest gaps; --all-rows shows all.",
                    kTop / 2, unfair.size())};
    document.push_back({"By rule", {rules_table(judgement), more}});
    unfair.resize(kTop / 2);
  }
  for (const AuditedPair* pair : unfair) document.push_back(pair_section(*pair, judgement));
  return document;
}

}  // namespace isokern
