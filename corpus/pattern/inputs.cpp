#include "corpus/pattern/inputs.hpp"

#include <cmath>

#include "corpus/language/evaluate.hpp"
#include "corpus/pattern/listed_fills.hpp"
#include "corpus/pattern/safetensors.hpp"

namespace isokern {
namespace {

struct FillFunction {
  Parameters parameters;
  Generator kind;
};

const std::vector<FillFunction>& generators() {
  static const std::vector<FillFunction> kFillFunctions{
      {"normal(mean=0, std=1)", Generator::normal},
      {"uniform(lo=0, hi=1)", Generator::uniform},
      {"constant(v)", Generator::constant},
      {"bernoulli(p=0.5)", Generator::bernoulli},
      {"index(n)", Generator::index},
      {"distinct(n)", Generator::distinct},
      {"permutation()", Generator::distinct},
      {"row_offsets(total, skew=0)", Generator::row_offsets},
      {"lengths(most, skew=1)", Generator::lengths},
      {"routes(n, skew=1)", Generator::routes},
      {"file(name, tensor)", Generator::file}};
  return kFillFunctions;
}

void check_fill(const Fill& fill, const Layout& layout) {
  const DTypeInfo& dtype = info(layout.dtype);
  if (fill.is_listed()) return check_listed_fill(fill, layout);
  const auto require_fits = [&](double value) {
    if (!(value >= dtype.lowest && value <= dtype.highest)) fail("{} does not fit {}", value, dtype.name);
  };
  if (fill.kind == Generator::constant && is_floating(layout.dtype) && !std::isfinite(fill.a)) return;
  if (!std::isfinite(fill.a) || !std::isfinite(fill.b)) fail("a fill's arguments must be finite");
  if (fill.kind == Generator::normal && fill.b < 0) fail("normal() needs a deviation of at least 0");
  if (fill.kind == Generator::uniform && fill.a > fill.b) fail("uniform() needs lo <= hi");
  if (fill.kind == Generator::bernoulli && (fill.a < 0 || fill.a > 1))
    fail("bernoulli() needs p from 0 to 1");
  if (fill.kind == Generator::uniform)
    require_fits(is_floating(layout.dtype) ? fill.b : std::max(fill.a, fill.b - 1));
  if (!fill.is_index()) return require_fits(fill.a);

  const bool offsets = fill.kind == Generator::row_offsets;
  const int64_t count = Value{fill.a}.as_int();
  if (count < (offsets || numel(layout.shape) == 0 ? 0 : 1)) fail("{} is too small for this fill", count);
  require_fits(offsets ? fill.a : std::max(fill.a - 1, 0.0));
  if (fill.kind == Generator::distinct && count < numel(layout.shape)) {
    fail("distinct({}) cannot fill {} elements", count, numel(layout.shape));
  }
  if (offsets && (layout.rank() != 1 || layout.shape[0] < (count > 0 ? 2 : 1))) {
    fail("row_offsets() fills one dimension of rows + 1 elements, not {}", shape_text(layout.shape));
  }
  if (offsets && (fill.b < -1 || fill.b > 16)) fail("row_offsets() needs a skew from -1 to 16");
}

/// The name is spelled out, and has no folder, so that a bundle can take the file along.
std::optional<std::string> file_named_by(const Expr& fill) {
  if (fill.kind != Expr::Kind::call || fill.name != "file" || fill.operands.empty()) return std::nullopt;
  const Value& name = fill.operands[0].literal;
  const bool comes_first = fill.keywords.empty() || fill.keywords[0] != "tensor";
  if (!comes_first || !name.is<std::string>() || fs::path(name.as_string()).has_parent_path())
    return std::nullopt;
  return name.as_string();
}

void add_files(const Expr& fill, const fs::path& folder, std::set<fs::path>& files) {
  if (const std::optional<std::string> name = file_named_by(fill)) files.insert(folder / *name);
  for (const Expr& operand : fill.operands) add_files(operand, folder, files);
}

Fill recorded_fill(const Expr& call, const Arguments& args, const Layout& layout, const fs::path& folder) {
  const std::optional<std::string> name = file_named_by(call);
  if (!name) fail("file() first takes the name, in quotes, of a file beside pattern.json");
  return {.kind = Generator::file,
          .recorded = std::make_shared<const std::vector<double>>(
              read_safetensor(folder / *name, args["tensor"].as_string(), layout.shape))};
}

Fill resolve_fill(const Expr& expr, const Layout& layout, const NameScope& scope, const fs::path& folder) {
  if (expr.kind == Expr::Kind::conditional)
    return resolve_fill(expr.operands[evaluate(expr.operands[1], scope).as_bool() ? 0 : 2], layout, scope,
                        folder);
  Names known;
  for (const auto& [parameters, kind] : generators()) {
    known.push_back(parameters.function());
    if (expr.kind != Expr::Kind::call || expr.name != parameters.function()) continue;
    const Arguments args(parameters, evaluate_arguments(expr, scope));
    const size_t count = parameters.size();
    const auto argument = [&](size_t place, int64_t otherwise) {
      return place < count ? args.at(place).as_float() : static_cast<double>(otherwise);
    };
    Fill fill = kind == Generator::file ? recorded_fill(expr, args, layout, folder)
                                        : Fill{kind, argument(0, numel(layout.shape)), argument(1, 0)};
    check_fill(fill, layout);
    return fill;
  }
  if (expr.kind != Expr::Kind::call) fail("a fill is a call, such as uniform(0, 1)");
  fail("unknown fill '{}'{}", expr.name, suggestion(expr.name, known));
}

Fill default_fill(DType dtype) {
  if (is_floating(dtype) && info(dtype).lowest > 0) return {Generator::uniform, 0.25, 4};
  if (is_floating(dtype)) return {Generator::normal, 0, 1};
  return dtype == DType::boolean ? Fill{Generator::bernoulli, 0.5} : Fill{Generator::index, 2};
}

Input resolve_input(const InputSpec& spec, const Point& point, const fs::path& folder) {
  const NameScope scope{point.values};
  const auto field = [&](const Formula& formula, auto convert) {
    return at_point(formula.where, point, [&] { return (evaluate(formula.expr, scope).*convert)(); });
  };
  const DType dtype = field(spec.dtype, &Value::as_dtype);
  const Shape shape = field(spec.shape, &Value::as_ints);
  Layout layout = at_point(spec.shape.where, point, [&] { return row_major(dtype, shape); });
  if (spec.strides) layout.strides = field(*spec.strides, &Value::as_ints);
  if (spec.offset) layout.offset = field(*spec.offset, &Value::as_int);
  at_point(spec.where, point, [&] { extent(in_whole_bytes(layout)); });

  Fill fill = default_fill(dtype);
  if (spec.fill)
    fill = at_point(spec.fill->where, point,
                    [&] { return resolve_fill(spec.fill->expr, layout, scope, folder); });
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (spec.finite && !(fill.recorded ? std::ranges::all_of(*fill.recorded, is_finite) : is_finite(fill.a)))
    fail_at(spec.where, "'{}' is finite, but its fill is not", spec.name);
  return {spec.name, layout, spec.storage, fill, spec.stress && !fill.recorded, spec.finite};
}

}  // namespace

std::vector<Input> resolve_inputs(const Pattern& pattern, const Point& point) {
  std::vector<Input> inputs;
  for (const InputSpec& spec : pattern.inputs) {
    Input input = resolve_input(spec, point, fs::path(pattern.file).parent_path());
    for (const Input& other : inputs) {
      if (other.storage == input.storage && other.layout.dtype != input.layout.dtype) {
        fail_at(spec.where, "'{}' and '{}' share a storage, so they need one dtype", other.name, input.name);
      }
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

std::set<fs::path> data_files(const Pattern& pattern) {
  std::set<fs::path> files;
  for (const InputSpec& spec : pattern.inputs) {
    if (spec.fill) add_files(spec.fill->expr, fs::path(pattern.file).parent_path(), files);
  }
  return files;
}

}  // namespace isokern
