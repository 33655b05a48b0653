#pragma once

#include <span>

#include "corpus/support/strings.hpp"
#include "runner/store/records.hpp"

namespace isokern {

struct RerunKey {
  std::string pattern;
  std::string point;
  std::string port;

  auto operator<=>(const RerunKey&) const = default;
};

/// What `sweep --only` measures again, given the newest stored results of every port on one kind of device.
///
/// - "failed": those with any status but `ok` and `unsupported`.
/// - "worst:N": the N that are slowest beside their point's `compile`, else its `floor`, else its fastest
///   other port; slowest first.
///
/// If `ports` names any, only they are picked, and the rest serve as yardsticks. Any other `only` is an
/// Error.
std::vector<RerunKey> pick_reruns(std::span<const Result> newest, std::string_view only,
                                  const Names& ports = {});

}  // namespace isokern
