#pragma once

#include "compare/summary.hpp"
#include "tests/runner/store/examples.hpp"

namespace isokern {

/// A result with five rounds that all took `time_us`.
inline Result steady(std::string pattern, std::string point, std::string port, double time_us) {
  Result result = timed(std::move(pattern), std::move(point), std::move(port), time_us);
  result.round_kernel_us.assign(5, time_us);
  return result;
}

/// Two series, named "base" and "other", compared without a store.
inline Comparison compared(std::vector<Result> base, std::vector<Result> other, const Request& request = {}) {
  return compare_sides({{.selection = {.port = "base"}, .results = std::move(base)},
                        {.selection = {.port = "other"}, .results = std::move(other)}},
                       request);
}

struct StoreFixture {
  TemporaryFolder folder;
  Store store{folder.path() / "results.db", Store::Mode::write};

  Comparison compare(std::string_view base, std::string_view other, Request request = {}) const {
    request.base = parse_selection(base);
    request.other = parse_selection(other);
    return isokern::compare(store, request);
  }

  /// Of the comparable pairs, in the order of their names.
  std::vector<double> ratios(std::string_view base, std::string_view other,
                             const Request& request = {}) const {
    const Comparison comparison = compare(base, other, request);
    std::vector<double> found;
    for (const Pair& pair : comparison.pairs) {
      if (pair.comparable()) found.push_back(pair.ratio);
    }
    return found;
  }
};

}  // namespace isokern
