#include "runner/series/kind.hpp"

#include "corpus/plan/languages.hpp"
#include "oracles/mirrors/mirrors.hpp"

namespace isokern {
namespace {

const std::vector<SeriesKind>& port_kinds() {
  static const std::vector<SeriesKind> kKinds{port_kind(), torch_port_kind(), callable_kind()};
  return kKinds;
}

}  // namespace

const std::vector<SeriesKind>& generated_kinds() {
  static const std::vector<SeriesKind> kKinds = [] {
    std::vector<SeriesKind> kinds;
    for (const std::string& language : mirror_languages()) kinds.push_back(mirror_kind(language));
    kinds.insert(kinds.end(), {eager_kind(), compile_kind(), compile_tuned_kind(), cublas_kind(),
                               generic_kind(), floor_kind()});
    return kinds;
  }();
  return kKinds;
}

const SeriesKind& kind_of(const Port& port) {
  const bool is_function = port.error.empty() && language_of(port.compiler)->dialect == Dialect::function;
  return *std::ranges::find(port_kinds(), is_function, &SeriesKind::in_python);
}

const SeriesKind& kind_of_candidate(const Port& port) {
  return kind_of(port).in_python ? port_kinds().back() : kind_of(port);
}

const SeriesKind& kind_of(const BuiltSeries& series) {
  const SeriesKind* generated = find_named(generated_kinds(), series.kind);
  return generated ? *generated : *find_named(port_kinds(), series.kind);
}

}  // namespace isokern
