#include "corpus/convert/edits.hpp"

#include "corpus/support/json.hpp"

#include "corpus/graph/graph.hpp"

namespace isokern {
namespace {

/// Null stands for a member that is not there; no pattern has one.
Json member(const Json& object, const std::string& key) { return object.value(key, Json()); }

/// The order of members is no difference.
bool are_same(const Json& one, const Json& other) { return nlohmann::json(one) == nlohmann::json(other); }

Json merge(const Json& captured, const Json& edited, const Json& fresh, const std::string& path) {
  if (are_same(fresh, captured) || are_same(fresh, edited)) return edited;
  if (are_same(edited, captured)) return fresh;
  if (!captured.is_object() || !edited.is_object() || !fresh.is_object())
    fail("this capture changes {} too", path);
  Json merged = Json::object();
  for (const Json* version : {&edited, &fresh}) {
    for (const auto& entry : version->items()) {
      const std::string& key = entry.key();
      const Json value = merge(member(captured, key), member(edited, key), member(fresh, key),
                               path.empty() ? key : fmt::format("{}.{}", path, key));
      if (!value.is_null()) merged[key] = value;
    }
  }
  return merged;
}

bool differ_in(const Names& keys, const Json& one, const Json& other) {
  return std::ranges::any_of(
      keys, [&](const std::string& key) { return !are_same(member(one, key), member(other, key)); });
}

/// As a captured pattern is laid out: a line for each member, and for each input, step and point.
std::string text_of(const Json& json, int depth = 0) {
  if (!json.is_structured() || json.empty()) return json.dump();
  Names items;
  for (const auto& entry : json.items()) {
    const std::string key = json.is_object() ? Json(entry.key()).dump() + ": " : "";
    items.push_back(key + text_of(entry.value(), entry.key() == "outputs" ? 2 : depth + 1));
  }
  const auto [open, close] = json.is_object() ? std::pair('{', '}') : std::pair('[', ']');
  if (depth > 1) return open + join(items) + close;
  const std::string outer = depth == 0 ? "\n" : "\n  ";
  const std::string inner = outer + "  ";
  return open + inner + join(items, "," + inner) + outer + close;
}

}  // namespace

Pattern carry_edits(const Pattern& captured, const Pattern& edited, const Pattern& fresh) {
  const Json before = Json::parse(captured.source);
  const Json users = Json::parse(edited.source);
  const Json after = Json::parse(fresh.source);
  // Where the capture has named the sizes anew, a name in an edit may have come to mean another.
  const Names formulas{"inputs", "reference", "bytes_read"};
  const Names with_names{"inputs", "reference", "bytes_read", "bytes_written", "flops", "points", "checks"};
  if (differ_in(formulas, before, after) && differ_in(with_names, before, users))
    fail("this capture gives its sizes new names");

  const Json merged = merge(before, users, after, "");
  if (are_same(merged, users)) return edited;
  Pattern pattern = parse_pattern(edited.name, "with this capture's points", text_of(merged) + '\n');
  pattern.file = edited.file;  // A fill may name a file beside it.
  for (const Point& point : pattern.points) trace_graph(pattern, point);
  return pattern;
}

}  // namespace isokern
