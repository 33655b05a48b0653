#include "reports/wording.hpp"

#include <cmath>
#include <set>

#include "compare/grades.hpp"
#include "compare/origin.hpp"
#include "reports/results.hpp"

namespace isokern {
namespace {

/// A second geomean this far from the first tells another story.
constexpr double kNotableShare = 0.10;
constexpr double kNotableDrift = 0.005;

/// The values of one condition among the results that were compared.
std::set<std::string> conditions_in(const Comparison& comparison, std::string Conditions::* member) {
  std::set<std::string> values;
  for (const Pair& pair : comparison.pairs) {
    if (!pair.comparable()) continue;
    values.insert(pair.base.result->conditions.*member);
    values.insert(pair.other.result->conditions.*member);
  }
  values.erase("");
  return values;
}

std::string flag_caution(const Count& flag) {
  const std::string points = counted(static_cast<long long>(flag.count), "point");
  if (flag.name == "mixed_conditions") {
    return fmt::format(
        "Mixed conditions at {}: the sides differ in GPU, timer or cache state, and the ratio includes that.",
        points);
  }
  if (flag.name == "unrecorded_conditions") {
    return fmt::format("At {}, only one side records how it was timed, so the conditions may differ.",
                       points);
  }
  return fmt::format("Flagged {}: {}.", flag.name, points);
}

void add_device_cautions(Names& cautions, const Judgement& judgement) {
  const std::set<std::string> devices = conditions_in(judgement.comparison, &Conditions::device);
  if (std::ranges::any_of(devices, is_stand_in)) cautions.emplace_back(kHostTimesNote);
  if (devices.size() > 1)
    cautions.push_back(fmt::format("The figures pool several devices: {}.", join(devices)));
  const Sides& sides = judgement.comparison.sides;
  std::set<std::string> left_out(sides.base.other_devices.begin(), sides.base.other_devices.end());
  left_out.insert(sides.other.other_devices.begin(), sides.other.other_devices.end());
  if (left_out.erase("") > 0) left_out.insert("an unrecorded device");
  if (!left_out.empty())
    cautions.push_back(
        fmt::format("Results from {} are left out; --device or RUN:PORT picks them.", join(left_out)));
}

void add_figure_cautions(Names& cautions, const Summary& summary) {
  const double geomean = summary.estimate->geomean;
  if (!within(geomean, *summary.pattern_geomean, kNotableShare)) {
    const Group& largest = *std::ranges::max_element(summary.by_pattern, {}, &Group::points);
    cautions.push_back(
        fmt::format("With each pattern counted once the geomean is {}, not {}: patterns with many points "
                    "weigh more ({} has {}).",
                    ratio_text(*summary.pattern_geomean), ratio_text(geomean), largest.name, largest.points));
  }
  const Interval& interval = summary.estimate->resampled;
  if (standing_of(*summary.estimate) != Standing::tied && interval.low < 1 && interval.high > 1) {
    cautions.emplace_back(
        "The gap is beyond the noise, but its interval includes 1: the patterns are too few or too unlike to "
        "expect it of others.");
  }
  if (summary.audit.mirrors && summary.audit.unfair > 0) {
    cautions.push_back(fmt::format(
        "{} of {} pairs are unfair, so the geomean measures how the ports were written or timed as well.",
        summary.audit.unfair, summary.audit.fair + summary.audit.unfair + summary.audit.unknown));
  }
  if (summary.audit.unknown > 0) {
    cautions.push_back(fmt::format(
        "No launches are recorded for {}, so a gap there may come from how the ports were written.",
        counted(static_cast<long long>(summary.audit.unknown), "pair")));
  }
  if (!within(summary.estimate->drift, 1, kNotableDrift)) {
    cautions.push_back(fmt::format(
        "The control kernel moved by {:+.1f}% between the two sides; the intervals allow for that.",
        100 * (summary.estimate->drift - 1)));
  }
}

/// A series that lacks a time cannot win, so the reader is told how many each has.
std::string fastest_caution(const Judgement& judgement, const Side& side, Entry Pair::* member) {
  Names shares;
  for (const std::string& port : side.ports) {
    const auto wins = std::ranges::count_if(
        judgement.summary.ranked, [&](const Pair* pair) { return (pair->*member).result->port == port; });
    const auto timed = std::ranges::count_if(side.results, [&](const Result& result) {
      return result.port == port && time_of(result, judgement.comparison.rules.time);
    });
    shares.push_back(fmt::format("{} at {} (timed at {})", port, wins, timed));
  }
  return fmt::format(
      "One side is the fastest series at each point, so this compares ports, not compilers: {}.",
      join(shares));
}

}  // namespace

std::string ratio_text(double ratio) {
  constexpr double kRoundsUp = 1.00005;  // 9.9999 is shown as 10.00
  const int magnitude = static_cast<int>(std::floor(std::log10(ratio * kRoundsUp)));
  return fmt::format("{:.{}f}x", ratio, std::clamp(magnitude < 0 ? 2 - magnitude : 3 - magnitude, 1, 9));
}

std::string interval_text(const Interval& interval) {
  constexpr double kWidest = 1e6;  // Two unlike patterns can give many more digits.
  if (interval.high > kWidest * interval.low) return "too wide to say anything";
  return fmt::format("{} to {}", ratio_text(interval.low), ratio_text(interval.high));
}

std::string title_of(const Comparison& comparison) {
  return fmt::format("{} against {}", comparison.other_name, comparison.base_name);
}

std::string headline_of(const Judgement& judgement) {
  const std::optional<Estimate>& estimate = judgement.summary.estimate;
  if (!estimate) return "Nothing is comparable.";
  const Standing standing = standing_of(*estimate);
  return fmt::format(
      "Over {}, {} is {} {}: it takes {} the time.", counted(std::ssize(judgement.summary.ranked), "point"),
      judgement.comparison.other_name,
      standing == Standing::tied ? "within the noise of" : fmt::format("{} than", name_of(standing)),
      judgement.comparison.base_name, ratio_text(estimate->geomean));
}

std::string interval_meaning(const Summary& summary) {
  if (!summary.estimate) return "";
  if (summary.coverage.patterns == 1) {
    return "With one pattern, the interval covers only the noise of measuring these points again; it says "
           "nothing of other patterns.";
  }
  return fmt::format(
      "The interval covers the choice of patterns, each counted as one observation, and the noise of "
      "measurement. "
      "Measuring these same points again would give {}.",
      interval_text(summary.estimate->remeasured));
}

std::string measurement_text(const Judgement& judgement) {
  const TimeChoice& time = judgement.comparison.rules.time;
  const bool own = std::ranges::any_of(judgement.summary.ranked, [](const Pair* pair) {
    return !pair->base.result->conditions.estimator.empty();
  });
  std::string estimator = estimator_in_words(time);
  estimator[0] = static_cast<char>(std::toupper(estimator[0]));
  Names parts{own ? fmt::format("{} {} time", estimator, time.metric) : "Times as imported"};
  for (const auto& [label, member] :
       {std::pair("device", &Conditions::device), std::pair("timer", &Conditions::timer),
        std::pair("cache", &Conditions::cache_state)}) {
    const std::set<std::string> values = conditions_in(judgement.comparison, member);
    if (!values.empty()) parts.push_back(fmt::format("{} {}", label, join(values, " and ")));
  }
  return judgement.summary.estimate ? join(parts, "; ") + '.' : "";
}

std::string tie_text(const Judgement& judgement) {
  if (const std::optional<double> share = judgement.comparison.rules.tie_share) {
    return *share == 0 ? "a tie is an equal time" : fmt::format("a tie is within {:g}%", 100 * *share);
  }
  if (judgement.summary.ranked.empty()) return "";
  std::vector<double> shares;
  bool measured = false;
  for (const Pair* pair : judgement.summary.ranked) {
    shares.push_back(pair->tie_share);
    measured |= pair->base.timing->spread && pair->other.timing->spread;
  }
  if (!measured) return "a tie is within 5%, as no noise was measured";
  return fmt::format("a tie is within the point's noise, typically {:.1f}%", 100 * median(shares));
}

Names cautions_about(const Judgement& judgement) {
  const Summary& summary = judgement.summary;
  Names cautions;
  add_device_cautions(cautions, judgement);
  if (!summary.estimate) return cautions;
  for (const Side* side : {&judgement.comparison.sides.base, &judgement.comparison.sides.other}) {
    if (!mixes_versions(*side)) continue;
    cautions.push_back(fmt::format("The runs of {} differ in a port's source, checks, compiler or options.",
                                   side->selection.text()));
  }
  const Comparison& comparison = judgement.comparison;
  if (comparison.sides.base.takes_fastest)
    cautions.push_back(fastest_caution(judgement, comparison.sides.base, &Pair::base));
  if (comparison.sides.other.takes_fastest)
    cautions.push_back(fastest_caution(judgement, comparison.sides.other, &Pair::other));
  const Coverage& coverage = summary.coverage;
  if (!within(static_cast<double>(coverage.points), static_cast<double>(coverage.comparable),
              kNotableShare)) {
    cautions.push_back(
        fmt::format("Only {} of {} points are comparable; the figures say nothing of the rest.",
                    coverage.comparable, coverage.points));
  }
  add_figure_cautions(cautions, summary);
  for (const Count& flag : summary.flags) cautions.push_back(flag_caution(flag));
  return cautions;
}

std::string grades_text(const Comparison& comparison) {
  if (comparison.baseline.empty()) return "As the imported files give them, against their own baseline.";
  return fmt::format("Each side against {}, and not against the other. Level means within 5%.",
                     comparison.baseline);
}

std::string grade_in_words(const std::string& grade, const Comparison& comparison) {
  constexpr std::array<std::string_view, kGrades.size()> kWords{
      "faster than {}", "level with {}", "slower than {}", "less accurate than compile"};
  const size_t index = std::ranges::find(kGrades, grade) - kGrades.begin();
  if (index == kGrades.size()) return grade;
  return fmt::format(fmt::runtime(kWords.at(index)),
                     comparison.baseline.empty() ? "its baseline" : comparison.baseline);
}

std::string cause_text(const AuditedPair& pair, const Comparison& comparison) {
  if (!pair.cause) return "";
  return fmt::format("{} {}", pair.cause->is_of_other ? comparison.other_name : comparison.base_name,
                     pair.cause->detail);
}

std::string audit_note(const AuditedPair& pair) {
  if (!pair.audit || pair.audit->verdict == Fairness::unknown) return "";
  Names rules;
  for (const Finding& finding : pair.audit->findings) rules.emplace_back(finding.rule);
  return rules.empty() ? "fair" : join(rules);
}

}  // namespace isokern
