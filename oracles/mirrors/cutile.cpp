// A schedule in cuTile. It reaches memory by offsets, as Triton does, which the compiler makes as wide as it
// does the load of a tile.
#include "oracles/mirrors/emitters.hpp"
#include "oracles/mirrors/writing/python.hpp"

namespace isokern::mirror {
namespace {

std::string type_name(DType type) { return "ct." + python_dtype(type, "bool_"); }

class CutileEmitter final : public PythonEmitter {
 public:
  const Syntax& syntax() const override {
    static const Syntax kSyntax = python_syntax(
        "ct.bid(0)", "options=dict(num_worker_warps={})",
        "add_at divide first_step later load_at max_or_nan min_or_nan rand random_word sqrt store_at");
    return kSyntax;
  }

  std::string preamble(const std::string& source) const override {
    return "import cuda.tile as ct\n" +
           python_imports(
               source, {{"isokern.cutile_offsets", {"add_at", "load_at", "store_at"}},
                        {"isokern.cutile_philox", {"rand", "random_word"}},
                        {"isokern.cutile_tiles", {"Vector", "divide", "max_or_nan", "min_or_nan", "sqrt"}}});
  }

  std::string head(const FunctionHead& function) const override {
    Names parameters = function.is_part ? Names{"block"} : Names{};
    for (const BufferParameter& buffer : function.buffers)
      parameters.push_back(buffer.name + (function.is_part ? "" : ": Vector"));
    if (!function.tile_constant.empty())
      parameters.push_back(function.tile_constant + (function.is_part ? "" : ": ct.Constant[int]"));
    return (function.is_part ? "" : "@ct.kernel\n") +
           with_parameters("def " + function.name, parameters, ":");
  }

  LoopHead loop(const std::string& steps, int unrolled) const override {
    if (unrolled == 1) return {{fmt::format("for step in range({}):", steps)}};
    const std::string& indent = syntax().indent;
    return {{fmt::format("for first_step in range(0, {}, {}):", steps, unrolled),
             fmt::format("{}for later in ct.static_iter(range({})):", indent, unrolled),
             indent + indent + "step = first_step + later"},
            2};
  }

  std::string span(const TileWords& tile, Axes direction, const std::string& first) const override {
    return python_span(tile, direction, first,
                       call("ct.arange", Names{tile.along(direction), "dtype=ct.int32"}));
  }

  std::string full(const TileWords& tile, Axes axes, DType type, double number) const override {
    return fmt::format("ct.full(({}), {}, {})", python_shape(tile, axes), literal(type, number),
                       type_name(type));
  }

  std::string cast(const Expression& operand, DType type, bool is_scalar) const override {
    if (is_scalar) return call("ct.astype", Names{operand.text, type_name(type)});
    return fmt::format("{}.astype({})", operand.within(Expression::Binding::word), type_name(type));
  }

  /// In f32, the functions are given the precision that Triton's have.
  Expression apply(Op op, DType type, const std::vector<Expression>& operands) const override {
    const bool is_f32 = type == DType::f32;
    switch (op) {
      case Op::div: return {call(is_f32 ? "divide" : "ct.truediv", operands)};
      case Op::sqrt: return {call(is_f32 ? "sqrt" : "ct.sqrt", operands)};
      case Op::exp2:
      case Op::rsqrt: return {call("ct." + usual_name(op), operands, {is_f32 ? "flush_to_zero=True" : ""})};
      case Op::maximum: return {call(is_floating(type) ? "max_or_nan" : "ct.maximum", operands)};
      case Op::minimum: return {call(is_floating(type) ? "min_or_nan" : "ct.minimum", operands)};
      case Op::fmod: return {call("ct.mod", operands)};
      case Op::rand: return {call("rand", operands)};
      case Op::random_low: return {call("random_word", operands, {"0"})};
      case Op::random_high: return {call("random_word", operands, {"1"})};
      default: return {call("ct." + usual_name(op), operands)};
    }
  }

  std::string reduce(const TileWords& tile, Op op, DType type, const std::string& terms,
                     Axes over) const override {
    static const std::map<Op, std::string> kNames{
        {Op::add, "ct.sum"}, {Op::mul, "ct.prod"}, {Op::maximum, "ct.max"}, {Op::minimum, "ct.min"}};
    const bool picks_float = is_floating(type) && (op == Op::maximum || op == Op::minimum);
    return call(kNames.at(op),
                Names{terms, tile.is_matrix && over == kAlongColumns ? "1" : "0",
                      tile.is_matrix ? "keepdims=True" : "", picks_float ? "propagate_nan=True" : ""});
  }

  std::string scan(const TileWords& tile, const std::string& terms) const override {
    return call("ct.cumsum", Names{terms, tile.is_matrix ? "1" : "0"});
  }

  std::string load(const Place& place) const override {
    const std::string loaded = call("load_at", Names{place.buffer, place.offset.text, place.mask});
    return widened(loaded, place.dtype);
  }

  std::string store(const Place& place, const std::string& value, bool adds) const override {
    return call(adds ? "add_at" : "store_at", Names{place.buffer, place.offset.text, value, place.mask});
  }
};

}  // namespace

const Emitter& cutile_emitter() {
  static const CutileEmitter kEmitter;
  return kEmitter;
}

}  // namespace isokern::mirror
