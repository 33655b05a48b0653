#include "corpus/pattern/pattern.hpp"

#include "corpus/language/lexer.hpp"
#include "corpus/pattern/inputs.hpp"
#include "corpus/pattern/located_json.hpp"
#include "corpus/support/hash.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

constexpr int64_t kFormat = 1;

Expr to_expr(const JsonNode& node) {
  if (node.scalar.is<std::string>())
    return locating(node.where, [&] { return parse_expression(node.text()); });
  if (node.kind == JsonNode::Kind::scalar) return {.literal = node.scalar};
  Expr list{Expr::Kind::list};
  for (const JsonNode& item : node.items()) list.operands.push_back(to_expr(item));
  return list;
}

Formula formula(const JsonNode& node) { return {to_expr(node), node.where}; }

std::optional<Formula> optional_formula(const JsonNode& object, const char* key) {
  const JsonNode* node = object.find(key);
  return node ? std::optional(formula(*node)) : std::nullopt;
}

std::string text_or(const JsonNode& object, const char* key, const std::string& otherwise) {
  const JsonNode* node = object.find(key);
  return node ? node->text() : otherwise;
}

std::string usable_name(const std::string& name, const Location& where) {
  if (!is_identifier(name)) fail_at(where, "'{}' cannot be a name; use letters, digits and '_'", name);
  // Format 1 leaves the names of the quantized dtypes free, so a pattern's own use of one hides the dtype.
  const std::optional<DType> dtype = dtype_named(name);
  if ((dtype && !is_quantized(*dtype)) || name == "SMS") fail_at(where, "the name '{}' is reserved", name);
  return name;
}

InputSpec parse_input(const JsonNode& node) {
  node.allow_keys({"dtype", "shape", "strides", "offset", "storage", "fill", "stress", "finite"});
  const JsonNode* stress = node.find("stress");
  const JsonNode* finite = node.find("finite");
  return {.name = usable_name(node.name, node.where),
          .where = node.where,
          .dtype = formula(node.at("dtype")),
          .shape = formula(node.at("shape")),
          .strides = optional_formula(node, "strides"),
          .offset = optional_formula(node, "offset"),
          .fill = optional_formula(node, "fill"),
          .storage = text_or(node, "storage", node.name),
          .stress = !stress || stress->boolean(),
          .finite = finite && finite->boolean()};
}

Value parse_point_value(const JsonNode& node) {
  if (node.scalar.is_number()) return node.scalar;
  if (node.scalar.is<std::string>())
    return locating(node.where, [&] { return Value{node.scalar.as_dtype()}; });
  if (node.kind != JsonNode::Kind::array)
    fail_at(node.where, "a point's values are numbers, lists or dtypes");
  List items;
  for (const JsonNode& item : node.items()) items.push_back(parse_point_value(item));
  return locating(node.where, [&] { return make_list(std::move(items)); });
}

void parse_points(const JsonNode& group, Pattern& pattern) {
  if (group.members().empty()) {
    fail_at(group.where, "'{}' is empty; a pattern needs real sizes in 'points' and small ones in 'checks'",
            group.name);
  }
  for (const JsonNode& node : group.members()) {
    if (node.name.empty()) fail_at(node.where, "a point needs a name");
    if (find_named(pattern.points, node.name))
      fail_at(node.where, "'{}' is both a point and a check", node.name);
    Point point{node.name, node.where, group.name == "checks"};
    for (const JsonNode& value : node.members()) {
      if (find_named(pattern.inputs, value.name))
        fail_at(value.where, "'{}' is already an input's name", value.name);
      point.values[usable_name(value.name, value.where)] = parse_point_value(value);
    }
    pattern.points.push_back(std::move(point));
  }
}

void parse_models(const JsonNode& points, Pattern& pattern) {
  for (const JsonNode& node : points.members()) {
    Point* point = find_named(pattern.points, node.name);
    if (!point)
      fail_at(node.where, "there is no point '{}'{}", node.name,
              suggestion(node.name, names_of(pattern.points)));
    for (const JsonNode& model : node.members()) {
      if (!model.scalar.is<int64_t>() || model.scalar.as_int() < 0)
        fail_at(model.where, "'{}' must be a number of occurrences", model.name);
      point->models[model.name] = model.scalar.as_int();
    }
  }
}

void parse_reference(const JsonNode& lines, Pattern& pattern) {
  if (lines.items().size() > limits::kStatements) {
    fail_at(lines.where, "the reference has too many lines; the limit is {}", limits::kStatements);
  }
  for (const JsonNode& line : lines.items()) {
    const std::string_view text = trim(line.text());
    if (!text.empty() && !text.starts_with('#'))
      pattern.reference.push_back(parse_statement(text, line.where));
  }
}

void parse_outputs(const JsonNode& names, Pattern& pattern) {
  pattern.outputs_where = names.where;
  for (const JsonNode& name : names.items()) {
    if (contains(pattern.outputs, name.text()))
      fail_at(name.where, "the output '{}' is listed twice", name.text());
    pattern.outputs.push_back(usable_name(name.text(), name.where));
  }
}

/// What the point takes from files is a part of what it computes.
void add_recorded_values(const Pattern& pattern, const Point& point, Hasher& hasher) {
  if (data_files(pattern).empty()) return;
  std::map<std::string, std::string> texts;
  try {
    for (const Input& input : resolve_inputs(pattern, point)) {
      if (!input.fill.recorded) continue;
      for (const double value : *input.fill.recorded) texts[input.name] += fmt::format("{} ", value);
    }
  } catch (const Error&) {
    return;  // Tracing the point reports this, and nothing is measured.
  }
  for (const auto& [name, text] : texts) hasher.add(name).add(text);
}

}  // namespace

Pattern parse_pattern(const std::string& name, const std::string& file, const std::string& source) {
  const JsonNode root = parse_located_json(source, file);
  const JsonNode& format = root.at("format");
  if (!format.scalar.is_number() || format.scalar.as_float() != kFormat) {
    fail_at(format.where, "format {} is not known; this isokern reads format {}", format.scalar.text(),
            kFormat);
  }
  root.allow_keys({"$schema", "format", "summary", "family", "inputs", "reference", "outputs", "points",
                   "checks", "bytes_read", "bytes_written", "flops", "tf32", "origin", "models"});

  Pattern pattern{name, file, source, text_or(root, "summary", ""), text_or(root, "family", "other")};
  for (const JsonNode& input : root.at("inputs").members()) pattern.inputs.push_back(parse_input(input));
  parse_reference(root.at("reference"), pattern);
  parse_outputs(root.at("outputs"), pattern);
  parse_points(root.at("points"), pattern);
  pattern.origin = text_or(root, "origin", "");
  if (pattern.origin.empty() || root.find("checks")) parse_points(root.at("checks"), pattern);
  if (const JsonNode* models = root.find("models")) parse_models(*models, pattern);
  pattern.bytes_read = optional_formula(root, "bytes_read");
  pattern.bytes_written = optional_formula(root, "bytes_written");
  pattern.flops = optional_formula(root, "flops");
  pattern.tf32 = root.find("tf32") && root.at("tf32").boolean();
  return pattern;
}

std::string point_hash(const Pattern& pattern, const Point& point) {
  const auto text = [](const std::optional<Formula>& field) { return field ? to_text(field->expr) : ""; };
  Names inputs;
  for (const InputSpec& input : pattern.inputs) {
    inputs.push_back(join(Names{input.name, text(input.dtype), text(input.shape), text(input.strides),
                                text(input.offset), text(input.fill), input.storage},
                          ";") +
                     (input.finite ? ";finite" : ""));
  }
  std::ranges::sort(inputs);
  Hasher hasher;
  hasher.add(join(inputs, "\n")).add(join(pattern.outputs)).add(pattern.tf32 ? "tf32" : "");
  for (const Statement& statement : pattern.reference) hasher.add(to_text(statement));
  for (const auto& [name, value] : point.values) hasher.add(name).add(value.text());
  add_recorded_values(pattern, point, hasher);
  return hasher.hex();
}

}  // namespace isokern
