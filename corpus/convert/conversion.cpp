#include "corpus/convert/conversion.hpp"

#include "corpus/convert/pattern_text.hpp"
#include "corpus/convert/small_check.hpp"
#include "corpus/graph/graph.hpp"
#include "corpus/pattern/located_json.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

std::string text_of(const fs::path& file) { return read_text(file, limits::kSourceBytes); }

/// The annotations were made at one point. If that point is still there, the reference must bear them out.
void hold_against_annotations(const FxRegion& region, const std::vector<TracedTensors>& points) {
  std::optional<std::string> disagreement;
  for (const TracedTensors& traced : points) {
    if (first_disagreement(region, traced, true)) continue;
    disagreement = first_disagreement(region, traced, false);
    if (!disagreement) return;
  }
  if (disagreement) fail_at({region.file}, "{}", *disagreement);
}

std::vector<Sample> make_checks(const FxRegion& region, const std::vector<Sample>& points,
                                const std::vector<TracedTensors>& traced) {
  constexpr size_t kPointsTried = 3;
  for (size_t i = 0; i < std::min(points.size(), kPointsTried); ++i) {
    if (std::optional<Sample> check = small_check(region, points[i], traced[i])) return {std::move(*check)};
  }
  return {};
}

Description describe(const FxRegion& region, const fs::path& meta_file, const std::string& origin) {
  constexpr size_t kMostNamed = 8;
  Names computing;
  for (const Statement& line : region.lines) {
    const Expr& call = line.value;
    if (call.kind == Expr::Kind::call && !only_moves(call.name) && !contains(computing, call.name))
      computing.push_back(call.name);
  }
  if (computing.size() > kMostNamed) {
    computing.resize(kMostNamed);
    computing.emplace_back("and others");
  }
  Description description{fmt::format("{}: {}.", counted(std::ssize(region.lines), "operator"),
                                      computing.empty() ? "views, casts and copies" : join(computing)),
                          "other", origin};
  if (fs::exists(meta_file)) {
    const JsonNode meta = parse_located_json(text_of(meta_file), meta_file.string());
    if (const JsonNode* kind = meta.find("kind")) description.family = kind->text();
  }
  return description;
}

}  // namespace

Pattern convert_region(const fs::path& folder, const std::string& origin, bool with_check) {
  const FxRegion region = parse_region((folder / "repro.py").string(), text_of(folder / "repro.py"));
  std::vector<Sample> points =
      parse_samples((folder / "shapes.json").string(), text_of(folder / "shapes.json"), region);
  choose_fills(region, points);

  std::vector<TracedTensors> traced;
  bool reads_parts = false;
  for (Sample& point : points) {
    const TracedTensors& tensors = traced.emplace_back(trace_sample(region, point));
    fit_index_fills(region, tensors, point);
    point.bytes_read = least_bytes_read(region, tensors);
    // A few seeds that are not read would only clutter the pattern.
    reads_parts |= 100 * *point.bytes_read < 99 * tensors.bytes_read;
  }
  hold_against_annotations(region, traced);
  const std::vector<Sample> checks = with_check ? make_checks(region, points, traced) : std::vector<Sample>{};
  if (!reads_parts) points[0].bytes_read.reset();

  const std::string text = locating({(folder / "shapes.json").string()}, [&] {
    return pattern_text(region, points, checks, describe(region, folder / "meta.json", origin));
  });
  // What is written must load, and be at every point what was traced above.
  Pattern pattern = parse_pattern(folder.filename().string(), "the pattern made of " + folder.string(), text);
  for (size_t i = 0; i < pattern.points.size(); ++i) {
    const Graph again = trace_graph(pattern, pattern.points[i]);
    for (const std::string& output : i < traced.size() ? pattern.outputs : Names{}) {
      if (find_named(again.signature.outputs, output)->layout != traced[i].named.at(output).layout)
        fail_at(points[i].where, "'{}' has changed on its way into the pattern", output);
    }
  }
  return pattern;
}

}  // namespace isokern
