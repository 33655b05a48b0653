// Reads the Python that torch.fx prints for a graph. It is so regular that, less its dotted names and
// annotations, each line is a line of a reference.
#include <cctype>

#include "corpus/convert/region.hpp"
#include "corpus/language/lexer.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

using Kind = Expr::Kind;

/// It has no dtype here, so it stays a string until convert_element_type is translated.
constexpr std::string_view kComplex = "complex64";

bool is_word(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)); }

/// `torch.ops.aten.add.Tensor` is `add`, `torch.float32` is `f32`, and `torch.strided` is a string.
std::string plain_name(const std::string& dotted) {
  static const std::map<std::string, std::string> kDTypeNames{
      {"float64", "f64"},
      {"float32", "f32"},
      {"float16", "f16"},
      {"bfloat16", "bf16"},
      {"int64", "i64"},
      {"int32", "i32"},
      {"int16", "i16"},
      {"int8", "i8"},
      {"uint8", "u8"},
      {"bool", "bool"},
      {"float8_e4m3fn", "f8e4m3"},
      {"float8_e5m2", "f8e5m2"},
      {"float8_e8m0fnu", "f8e8m0"},
      {"float4_e2m1fn_x2", "u8"}};  // PyTorch only ever moves the pairs.
  // Other prims share a name with an ATen operator, but not its meaning.
  static const Names kPrims{"convert_element_type", "broadcast_in_dim", "fma", "iota", "rev"};
  const Names parts = split(dotted, '.');
  if (parts.size() == 2 && parts[0] == "torch")
    return kDTypeNames.contains(parts[1]) ? kDTypeNames.at(parts[1]) : "'" + parts[1] + "'";
  if (parts.size() == 5 && parts[0] == "torch" && parts[1] == "ops") {
    const std::string& name = parts[3];
    const bool inductors = name.starts_with("inductor_") || name.starts_with("_low_memory_");
    if (parts[2] == "aten" || (parts[2] == "prims" && (inductors || contains(kPrims, name)))) return name;
  }
  fail("{} is no operator that a reference has", dotted);
}

/// The line with plain names, and without its comment and the `;  x = None` that frees a tensor.
std::string plain_line(std::string_view line) {
  std::string plain;
  while (!line.empty() && line[0] != ';' && line[0] != '#') {
    size_t length = 1;
    if (line[0] == '"' || line[0] == '\'') length = std::min(line.find(line[0], 1), line.size() - 1) + 1;
    while (is_word(line[0]) && length < line.size() && (is_word(line[length]) || line[length] == '.'))
      ++length;
    const std::string word(line.substr(0, length));
    const bool dotted =
        is_word(word[0]) && !std::isdigit(static_cast<unsigned char>(word[0])) && contains(word, '.');
    plain += dotted ? plain_name(word) : word;
    line.remove_prefix(length);
  }
  return std::string(trim(plain));
}

/// The statements from `def forward(` to its `return`, each on one line.
std::vector<std::pair<Location, std::string>> statements_of_forward(const std::string& file,
                                                                    const std::string& source) {
  std::vector<std::pair<Location, std::string>> statements;
  Location where{file};
  int open = 0;
  for (const std::string& line : split(source, '\n')) {
    ++where.line;
    if (statements.empty() && !trim(line).starts_with("def forward(")) continue;
    const std::string plain = locating(where, [&] { return plain_line(line); });
    if (plain.empty()) continue;
    if (open == 0) statements.emplace_back(where, "");
    statements.back().second += plain + ' ';
    open += locating(where, [&] { return open_brackets(plain); });
    const std::string& last = statements.back().second;
    if (open == 0 && last.starts_with("return") && !is_word(last[6])) return statements;
    if (statements.size() > limits::kStatements)
      fail_at(where, "the graph is too long; the limit is {} lines", limits::kStatements);
  }
  fail_at({file}, "{}", statements.empty() ? "there is no 'def forward('" : "forward() does not return");
}

Expr name_expr(const std::string& name) { return {Kind::name, name}; }

Expr call_expr(const std::string& name, std::vector<Expr> operands) {
  const size_t count = operands.size();
  return {Kind::call, name, std::move(operands), Names(count)};
}

void drop_keywords(Expr& call, const Names& dropped) {
  for (size_t i = call.keywords.size(); i-- > 0;) {
    if (!contains(dropped, call.keywords[i])) continue;
    call.keywords.erase(call.keywords.begin() + static_cast<int64_t>(i));
    call.operands.erase(call.operands.begin() + static_cast<int64_t>(i));
  }
}

const Expr& needed(const Expr& call, size_t position) {
  const Expr* argument = argument_of(call, position);
  if (!argument) fail("{}() needs {}", call.name, counted(static_cast<int64_t>(position) + 1, "argument"));
  return *argument;
}

bool is_text(const Expr& expr, std::string_view text) {
  return expr.literal.is<std::string>() && expr.literal.as_string() == text;
}

/// The call under the name and arguments that a reference has for it.
Expr translate(Expr call) {
  static const std::map<std::string, std::string> kRenamed{
      {"lift_fresh_copy", "clone"}, {"rev", "flip"}, {"inductor_randint", "randint"}};
  drop_keywords(call, {"device", "layout", "pin_memory", "requires_grad"});
  if (kRenamed.contains(call.name)) call.name = kRenamed.at(call.name);
  if (call.name == "inductor_lookup_seed")
    return call_expr("select", {needed(call, 0), {.literal = {int64_t{0}}}, needed(call, 1)});
  if (call.name == "inductor_random") {
    if (!is_text(needed(call, 2), "rand")) fail("a reference has no {}", to_text(needed(call, 2)));
    return call_expr("rand", {needed(call, 0), needed(call, 1)});
  }
  if (call.name == "convert_element_type" && is_text(needed(call, 1), kComplex))
    return call_expr("as_complex64", {needed(call, 0)});
  return call;
}

class RegionReader {
 public:
  explicit RegionReader(const std::string& file) : region_{file} {}

  FxRegion read(const std::string& source) {
    const auto statements = statements_of_forward(region_.file, source);
    for (const auto& [where, text] : statements) {
      where_ = where;
      locating(where, [&] {
        if (&text == &statements.front().second) return read_signature(text);
        if (&text == &statements.back().second) return read_return(text.substr(6));
        read_line(text);
      });
    }
    return std::move(region_);
  }

 private:
  void declare(const std::string& name) {
    // The pattern's sizes will have such names.
    if (std::isupper(static_cast<unsigned char>(name[0])) || name.starts_with("size__"))
      fail("'{}' is no name that torch.fx gives", name);
    if (!declared_.insert(name).second) fail("'{}' is set twice", name);
  }

  void read_signature(const std::string& text) {
    const std::vector<Token> tokens = tokenize(text);
    for (size_t i = 4; i + 2 < tokens.size() && tokens[i].text != ")"; ++i) {  // After `def forward(self`.
      if (tokens[i].text != "," || tokens[i + 1].kind != Token::Kind::name) continue;
      const std::string& name = region_.parameters.emplace_back(tokens[i + 1].text);
      declare(name);
      if (tokens[i + 2].text == ":" && tokens[i + 3].value.is<std::string>())
        region_.annotations[name] = tokens[i + 3].value.as_string();
    }
  }

  void read_line(std::string text) {
    std::string annotation;
    if (const std::vector<Token> tokens = tokenize(text);
        tokens.size() > 4 && tokens[1].text == ":" && tokens[2].value.is<std::string>()) {
      annotation = tokens[2].value.as_string();
      text = std::string(tokens[0].text) +
             std::string(std::string_view(text).substr(tokens[3].text.data() - text.data()));
    }
    Statement line = parse_statement(text, where_);
    if (line.targets.size() != 1 || (line.value.kind != Kind::call && line.value.kind != Kind::subscript))
      fail("expected 'name = operator(...)' or 'name = results[i]'");
    const std::string name = line.targets[0];
    declare(name);
    refuse_complex(line.value);
    if (line.value.name == "inductor_seeds") {
      region_.drawn_seeds[name] = needed(line.value, 0).literal.as_int();
      return;
    }
    if (line.value.kind == Kind::call) line.value = translate(std::move(line.value));
    name_sizes(line.value);
    if (line.value.name == "as_complex64") {
      complex_.insert(name);
    } else if (!annotation.empty()) {
      region_.annotations[name] = annotation;
    }
    region_.lines.push_back(std::move(line));
  }

  void refuse_complex(const Expr& expr) const {
    if (expr.kind == Kind::name && complex_.contains(expr.name))
      fail("'{}' is complex, and a complex tensor can only be an output", expr.name);
    for (const Expr& operand : expr.operands) refuse_complex(operand);
  }

  void name_sizes(Expr& call) {
    static const std::map<std::string, std::vector<size_t>> kSizeArguments{{"iota", {0}},
                                                                           {"full", {0}},
                                                                           {"empty", {0}},
                                                                           {"rand", {0}},
                                                                           {"view", {1}},
                                                                           {"expand", {1}},
                                                                           {"reshape", {1}},
                                                                           {"_unsafe_view", {1}},
                                                                           {"slice", {2, 3}},
                                                                           {"split", {1}},
                                                                           {"split_with_sizes", {1}},
                                                                           {"slice_scatter", {3, 4}}};
    const auto found = kSizeArguments.find(call.name);
    if (call.kind != Kind::call || found == kSizeArguments.end()) return;
    for (const size_t position : found->second) {
      if (argument_of(call, position)) name_size(call.operands[position]);
    }
  }

  void name_size(Expr& expr) {
    if (expr.kind == Kind::list) {
      for (Expr& item : expr.operands) name_size(item);
    } else if (expr.literal.is<int64_t>() && expr.literal.as_int() <= limits::kElements) {
      const std::string name = fmt::format("size__{}", expr.literal.as_int());
      region_.sizes[name] = expr.literal;
      expr = name_expr(name);
    }
  }

  void read_return(const std::string& text) {
    for (const Expr& item : parse_expression("[" + text + "]").operands) add_outputs(item);
    if (region_.outputs.empty()) fail("forward() returns nothing");
  }

  void add_outputs(const Expr& returned) {
    if (returned.kind == Kind::list) {
      for (const Expr& item : returned.operands) add_outputs(item);
      return;
    }
    if (returned.kind != Kind::name || !declared_.contains(returned.name))
      fail("forward() returns {}, which is none of its tensors", to_text(returned));
    // An output needs a name of its own: not an input's, and not another output's.
    std::string name = returned.name;
    if (!region_.definition(name) || contains(region_.outputs, name)) {
      name += fmt::format("_out{}", region_.outputs.size());
      declare(name);
      region_.lines.push_back({{name}, call_expr("alias", {returned}), where_});
    }
    region_.outputs.push_back(name);
  }

  FxRegion region_;
  Location where_;
  std::set<std::string> declared_;
  std::set<std::string> complex_;
};

}  // namespace

FxRegion parse_region(const std::string& file, const std::string& source) {
  return RegionReader(file).read(source);
}

}  // namespace isokern
