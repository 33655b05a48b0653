// A schedule in CUDA C++, on the tiles of corpus/include/isokern/tile.cuh.
#include <cmath>

#include "oracles/mirrors/emitters.hpp"

namespace isokern::mirror {
namespace {

std::string type_name(DType type) { return std::string(name_of(type)); }

/// `tile.load<8, Caching::once>`, without what is the default.
std::string method_for(const Access& access, const std::string& name) {
  const std::string method = (access.turned ? "turned." : "tile.") + name;
  if (name == "load" && access.caching != Access::Caching::reused)
    return fmt::format("{}<{}, Caching::{}>", method, access.run,
                       access.caching == Access::Caching::once ? "once" : "plain");
  return access.run == 1 ? method : fmt::format("{}<{}>", method, access.run);
}

std::string launch_bounds(const FunctionHead& kernel) {
  const int resident = kernel.resident_warps;
  const std::string blocks = resident == 0   ? ""
                             : resident == 1 ? "1"
                                             : fmt::format("{} / {}", resident, kernel.warps);
  return call("__launch_bounds__", Names{"32 * " + kernel.warps, blocks});
}

class CudaEmitter final : public Emitter {
 public:
  const Syntax& syntax() const override {
    static const Syntax kSyntax{
        .comment = "//",
        .indent = "  ",
        .define = "const auto {} = {};",
        .define_carried = "auto {} = {};",
        .statement = "{};",
        .branch = "if (block < {}) {{",
        .later_branch = "}} else if (block < {}) {{",
        .last_branch = "}} else {{",
        .closing = "}",
        .between_functions = "\n\n",
        .block_number = "int(blockIdx.x)",
        .whole_quotient = "/",
        .launch_warps = "block=32 * {}",
        .reserved =
            "abs bf16 cast ceil cos cumsum divide exp2 f16 f32 f64 floor fmod i16 i32 i64 i8 log "
            "maximum minimum pow random_word reduce_columns reduce_rows rsqrt sin sqrt tile turn_threads "
            "turned u8 "
            "uniform where",
        .turning = "const auto turned = turn_threads<{}>(tile, row, column);",
        .turned_prefix = "turned."};
    return kSyntax;
  }

  std::string preamble(const std::string& source) const override {
    const bool turns = has_word(source, "turn_threads");
    const bool reduces =
        has_word(source, "reduce_rows") || has_word(source, "reduce_columns") || has_word(source, "cumsum");
    return fmt::format("#include <isokern/tile.cuh>\n{}{}\nusing namespace isokern::tiles;",
                       reduces ? "#include <isokern/tile_reduce.cuh>\n" : "",
                       turns ? "#include <isokern/tile_turn.cuh>\n" : "");
  }

  std::string head(const FunctionHead& function) const override {
    Names parameters = function.is_part ? Names{"int block"} : Names{};
    for (const auto& [name, dtype, written] : function.buffers)
      parameters.push_back(
          fmt::format("{}{}* __restrict__ {}", written ? "" : "const ", name_of(dtype), name));
    const std::string kind = function.is_part ? "__device__ __forceinline__ void"
                                              : "extern \"C\" __global__ void " + launch_bounds(function);
    return with_parameters(kind + " " + function.name, parameters, " {");
  }

  std::string opening(const TileWords& tile) const override {
    return fmt::format("Tile<{}, {}, {}, {}> tile;", tile.rows, tile.columns, tile.warps, tile.width);
  }

  LoopHead loop(const std::string& steps, int unrolled) const override {
    return {{fmt::format("#pragma unroll {}", unrolled),
             fmt::format("for (int step = 0; step < {}; ++step) {{", steps)}};
  }

  std::string span(const TileWords& /*tile*/, Axes direction, const std::string& first) const override {
    return call(direction == kAlongRows ? "tile.rows" : "tile.columns", Names{first.empty() ? "0" : first});
  }

  std::string literal(DType type, double number) const override {
    if (type == DType::boolean) return number != 0 ? "true" : "false";
    if (!std::isfinite(number)) {
      const std::string word = std::isnan(number) ? "kNan" : number > 0 ? "kInfinity" : "-kInfinity";
      return type == DType::f32 ? word : call("f64", Names{word});
    }
    const char* suffix = type == DType::f32 ? "f" : type == DType::i64 ? "LL" : "";
    // C++ reads a minus and a number apart, and the least integer has no positive twin.
    if (!is_floating(type) && number == info(type).lowest)
      return fmt::format("(-{}{} - 1)", digits_of(type, info(type).highest), suffix);
    return digits_of(type, number) + suffix;
  }

  std::string constant(DType type, double number) const override { return literal(type, number); }

  std::string full(const TileWords& /*tile*/, Axes axes, DType type, double number) const override {
    return fmt::format("tile.full<{}, {}>({})", (axes & kAlongRows) != 0, (axes & kAlongColumns) != 0,
                       literal(type, number));
  }

  std::string cast(const Expression& operand, DType type, bool /*is_scalar*/) const override {
    return fmt::format("cast<{}>({})", type_name(type), operand.text);
  }

  Expression apply(Op op, DType /*type*/, const std::vector<Expression>& operands) const override {
    if (op == Op::rand) return {call("uniform", operands)};
    if (op == Op::random_low || op == Op::random_high)
      return {call("random_word", operands, {op == Op::random_low ? "0" : "1"})};
    return {call(usual_name(op), operands)};
  }

  std::string reduce(const TileWords& /*tile*/, Op op, DType /*type*/, const std::string& terms,
                     Axes over) const override {
    static const std::map<Op, std::string> kFunctors{
        {Op::add, "Add"}, {Op::mul, "Multiply"}, {Op::maximum, "Maximum"}, {Op::minimum, "Minimum"}};
    return fmt::format("reduce_{}<{}>(tile, {})", over == kAlongColumns ? "rows" : "columns",
                       kFunctors.at(op), terms);
  }

  std::string scan(const TileWords& /*tile*/, const std::string& terms) const override {
    return call("cumsum", Names{"tile", terms});
  }

  std::string load(const Place& place) const override {
    return call(method_for(place.access, "load"), Names{place.pointers(), place.mask});
  }

  std::string store(const Place& place, const std::string& value, bool adds) const override {
    return call(method_for(place.access, adds ? "atomic_add" : "store"),
                Names{place.pointers(), value, place.mask});
  }
};

}  // namespace

const Emitter& cuda_emitter() {
  static const CudaEmitter kEmitter;
  return kEmitter;
}

}  // namespace isokern::mirror
