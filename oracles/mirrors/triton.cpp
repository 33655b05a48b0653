// A schedule in Triton. The compiler finds the width of each access, and turns a tile, by itself.
#include "oracles/mirrors/emitters.hpp"
#include "oracles/mirrors/writing/python.hpp"

namespace isokern::mirror {
namespace {

using Binding = Expression::Binding;

std::string type_name(DType type) { return "tl." + python_dtype(type, "int1"); }

class TritonEmitter final : public PythonEmitter {
 public:
  const Syntax& syntax() const override {
    static const Syntax kSyntax = python_syntax("tl.program_id(0)", "options=dict(num_warps={})",
                                                "libdevice max_or_nan min_or_nan multiply rand random_word");
    return kSyntax;
  }

  std::string preamble(const std::string& source) const override {
    const std::string helpers =
        python_imports(source, {{"isokern.triton_philox", {"rand", "random_word"}},
                                {"isokern.triton_tiles", {"max_or_nan", "min_or_nan", "multiply"}}});
    return fmt::format("import triton\nimport triton.language as tl{}{}{}",
                       python_imports(source, {{"triton.language.extra", {"libdevice"}}}),
                       helpers.empty() ? "" : "\n", helpers);
  }

  std::string head(const FunctionHead& function) const override {
    Names parameters = (function.is_part ? Names{"block"} : Names{}) + names_of(function.buffers);
    if (!function.tile_constant.empty()) parameters.push_back(function.tile_constant + ": tl.constexpr");
    return "@triton.jit\n" + with_parameters("def " + function.name, parameters, ":");
  }

  LoopHead loop(const std::string& steps, int unrolled) const override {
    return {{unrolled == 1
                 ? fmt::format("for step in range({}):", steps)
                 : fmt::format("for step in tl.range({}, loop_unroll_factor={}):", steps, unrolled)}};
  }

  std::string span(const TileWords& tile, Axes direction, const std::string& first) const override {
    return python_span(tile, direction, first, call("tl.arange", Names{"0", tile.along(direction)}));
  }

  std::string full(const TileWords& tile, Axes axes, DType type, double number) const override {
    return fmt::format("tl.full(({}), {}, {})", python_shape(tile, axes), literal(type, number),
                       type_name(type));
  }

  std::string cast(const Expression& operand, DType type, bool is_scalar) const override {
    if (is_scalar) return call("tl.cast", Names{operand.text, type_name(type)});
    return fmt::format("{}.to({})", operand.within(Binding::word), type_name(type));
  }

  Expression apply(Op op, DType type, const std::vector<Expression>& operands) const override {
    switch (op) {
      case Op::div:
        return {operands[0].within(Binding::product) + " / " + operands[1].within(Binding::word),
                Binding::product};
      case Op::maximum: return {call(is_floating(type) ? "max_or_nan" : "tl.maximum", operands)};
      case Op::minimum: return {call(is_floating(type) ? "min_or_nan" : "tl.minimum", operands)};
      case Op::pow:
      case Op::fmod: return {call("libdevice." + usual_name(op), operands)};
      case Op::rand: return {call("rand", operands)};
      case Op::random_low: return {call("random_word", operands, {"0"})};
      case Op::random_high: return {call("random_word", operands, {"1"})};
      default: return {call("tl." + usual_name(op), operands)};
    }
  }

  std::string reduce(const TileWords& tile, Op op, DType type, const std::string& terms,
                     Axes over) const override {
    const std::string axis = tile.is_matrix && over == kAlongColumns ? "1" : "0";
    const std::string keeping = tile.is_matrix ? "keep_dims=True" : "";
    const std::string extreme = op == Op::maximum ? "max" : "min";
    if (op == Op::add || (op != Op::mul && !is_floating(type)))
      return call("tl." + (op == Op::add ? "sum" : extreme), Names{terms, axis, keeping});
    return call("tl.reduce", Names{terms, axis, op == Op::mul ? "multiply" : extreme + "_or_nan", keeping});
  }

  std::string scan(const TileWords& tile, const std::string& terms) const override {
    return call("tl.cumsum", Names{terms, tile.is_matrix ? "1" : "0"});
  }

  std::string load(const Place& place) const override {
    const char* hint = place.access.caching == Access::Caching::once ? "eviction_policy=\"evict_first\"" : "";
    const std::string loaded =
        call("tl.load", Names{place.pointers(), place.mask, place.mask.empty() ? "" : "0", hint});
    return widened(loaded, place.dtype);
  }

  std::string store(const Place& place, const std::string& value, bool adds) const override {
    return call(adds ? "tl.atomic_add" : "tl.store",
                Names{place.pointers(), value, place.mask, adds ? "sem=\"relaxed\"" : ""});
  }
};

}  // namespace

const Emitter& triton_emitter() {
  static const TritonEmitter kEmitter;
  return kEmitter;
}

}  // namespace isokern::mirror
