// The audit's rules that read how each side was built and timed.
#include <cmath>

#include "compare/audit_rules.hpp"

namespace isokern::audit_rules {
namespace {

/// How far the control kernel may move beyond its own noise. A host shares its cores with everything else.
constexpr double kGpuDriftLimit = 0.02;
constexpr double kHostDriftLimit = 0.5;

constexpr std::array<std::string_view, 3> kDisturbances{"drift", "throttled", "shared_gpu"};

/// Compilers spell one liberty in different ways, and only the liberties are compared.
struct Liberty {
  std::string_view spelling;  ///< part of an option, in lower case
  std::string_view meaning;
};

constexpr std::array<Liberty, 12> kLiberties{{
    {"fast_math", "fast math"},
    {"fast-math", "fast math"},
    {"fastmath", "fast math"},
    {"-ofast", "fast math"},
    {"unsafe-math", "fast math"},
    {"ftz", "denormals flushed to zero"},
    {"flush-denormals", "denormals flushed to zero"},
    {"prec-div=false", "approximate division"},
    {"reciprocal-math", "approximate division"},
    {"prec-sqrt=false", "approximate square roots"},
    {"approx", "approximate functions"},
    {"tf32", "TF32"},
}};

/// Each liberty that the side takes, with the option that grants it.
std::map<std::string_view, std::string> liberties(const AuditedSide& side) {
  Names options = side.result.build.options;
  for (const auto& [name, value] : side.result.build.constants) {
    // No plan's constant has a dot. These are the settings that a PyTorch port has changed.
    if (name.find('.') != std::string::npos) options.push_back(fmt::format("{}={}", name, value));
  }
  std::map<std::string_view, std::string> taken;
  for (const std::string& option : options) {
    const std::string text = lower_case(option);
    for (const auto& [spelling, meaning] : kLiberties) {
      const size_t start = text.find(spelling);
      if (start == std::string::npos) continue;
      const std::string_view rest = std::string_view(text).substr(start + spelling.size());
      if (text.starts_with("-fno-") || rest.ends_with("=false") || rest.ends_with("=0")) {
        taken.erase(meaning);
      } else {
        taken[meaning] = option;
      }
    }
  }
  return taken;
}

std::optional<Evidence> control_drift(const AuditedSide& a, const AuditedSide& b) {
  const std::optional<Timing>& own = a.control;
  const std::optional<Timing>& rival = b.control;
  if (!own || !rival) return std::nullopt;
  const double limit = is_stand_in(a.result.conditions.device) ? kHostDriftLimit : kGpuDriftLimit;
  const double noise = kZ95 * std::hypot(own->spread.value_or(0), rival->spread.value_or(0));
  if (own->us <= rival->us * (1 + limit + noise)) return std::nullopt;
  return Evidence{fmt::format("the control kernel took {:.2f} µs beside {} and {:.2f} µs beside {}", own->us,
                              a.name, rival->us, b.name),
                  a.name};
}

/// Empty for a side that has its defaults. Inductor keeps the values that it finds to itself.
std::string tuned_values(const AuditedSide& side) {
  const auto& build = side.result.build;
  return contains(build.options, "max_autotune") ? "max_autotune" : join(assignments(build.tuning));
}

std::string listed(const Names& names) { return names.empty() ? "no size fixed" : join(names); }

}  // namespace

std::optional<Evidence> conditions(const AuditedSide& a, const AuditedSide& b) {
  Names details;
  for (const auto& [condition, own, rival] : differences(a.result.conditions, b.result.conditions)) {
    details.push_back(
        fmt::format("the {} is {} for {} and {} for {}", condition, own, a.name, rival, b.name));
  }
  if (!details.empty()) return Evidence{join(details, "; "), slower(a, b)};
  for (const Flag& flag : a.result.flags) {
    if (contains(kDisturbances, flag.name) && !find_named(b.result.flags, flag.name)) {
      return Evidence{fmt::format("{} is flagged {} ({}); {} is not", a.name, flag.name, flag.detail, b.name),
                      a.name};
    }
  }
  return control_drift(a, b);
}

std::optional<Evidence> precision(const AuditedSide& a, const AuditedSide& b) {
  const auto rivals = liberties(b);
  for (const auto& [meaning, option] : liberties(a)) {
    if (rivals.contains(meaning)) continue;
    return Evidence{fmt::format("{} is built with {} ({}); {} is not", a.name, meaning, option, b.name),
                    b.name};
  }
  return std::nullopt;
}

std::optional<Evidence> tuning(const AuditedSide& a, const AuditedSide& b) {
  if (tuned_values(a).empty() || tuned_values(a) == tuned_values(b)) return std::nullopt;
  if (tuned_values(b).empty())
    return Evidence{fmt::format("{} was tuned ({}); {} has its defaults", a.name, tuned_values(a), b.name),
                    b.name};
  if (a.result.port == b.result.port || !claim_to_be_mirrors(a.result, b.result)) return std::nullopt;
  return Evidence{
      fmt::format("{} was tuned to {} and {} to {}", a.name, tuned_values(a), b.name, tuned_values(b)),
      slower(a, b)};
}

std::optional<Evidence> specialisation(const AuditedSide& a, const AuditedSide& b) {
  // What a library's kernels know at compile time is not recorded.
  const auto compiled_here = [](const AuditedSide& side) {
    return std::ranges::any_of(side.kernels, &LaunchRecord::own);
  };
  const Names& own = a.result.build.fixed_sizes;
  const Names& rivals = b.result.build.fixed_sizes;
  if (!compiled_here(a) || !compiled_here(b) || std::ranges::includes(rivals, own)) return std::nullopt;
  return Evidence{
      fmt::format("{} has {} fixed at compile time; {} has {}", a.name, join(own), b.name, listed(rivals)),
      std::ranges::includes(own, rivals) ? b.name : ""};
}

}  // namespace isokern::audit_rules
