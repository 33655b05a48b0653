#include "compare/differences.hpp"

#include "compare/pair.hpp"

namespace isokern {
namespace {

using Facts = std::vector<std::pair<std::string, std::string>>;

Facts facts_of(const LaunchRecord& launch) {
  return {{"kernel", launch.kernel},
          {"grid", join(launch.grid, "x")},
          {"block", join(launch.block, "x")},
          {"cluster", join(launch.cluster, "x")},
          {"shared bytes", std::to_string(launch.shared_bytes)},
          {"registers", std::to_string(launch.registers)},
          {"spill bytes", std::to_string(launch.spill_bytes)},
          {"bytes", std::to_string(launch.bytes)}};
}

/// The source's hash is left out: a refactor that compiles to the same code has changed nothing.
Facts facts_of(const Result& result) {
  constexpr size_t kShownDigits = 12;
  return {{"status", std::string(name_of(result.status))},
          {"pattern", result.pattern_hash.substr(0, kShownDigits)},
          {"compiler", result.build.compiler_version},
          {"options", join(result.build.options, " ")},
          {"binary", result.build.binary_hash.substr(0, kShownDigits)},
          {"launches", std::to_string(result.launches.size())}};
}

}  // namespace

std::vector<RunDifference> find_differences(const Sides& sides) {
  std::vector<RunDifference> differences;
  for (const Pair& pair : pair_up(sides, {})) {
    const Result* before = pair.base.result;
    const Result* after = pair.other.result;
    const Result& named = pair.named();
    const auto add = [&](const std::string& prefix, const Facts& old, const Facts& now) {
      for (size_t i = 0; i < old.size(); ++i) {
        if (old[i] != now[i])
          differences.push_back(
              {named.pattern, named.point, named.port, prefix + old[i].first, old[i].second, now[i].second});
      }
    };
    if (!before || !after) {
      add("", {{"result", before ? "present" : "missing"}}, {{"result", after ? "present" : "missing"}});
      continue;
    }
    add("", facts_of(*before), facts_of(*after));
    for (size_t i = 0; i < std::min(before->launches.size(), after->launches.size()); ++i) {
      add(fmt::format("launch {}: ", i + 1), facts_of(before->launches[i]), facts_of(after->launches[i]));
    }
  }
  return differences;
}

}  // namespace isokern
