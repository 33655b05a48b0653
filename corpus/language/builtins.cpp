#include "corpus/language/builtins.hpp"

#include <bit>
#include <cmath>

#include "corpus/language/arithmetic.hpp"

namespace isokern {
namespace {

int64_t positive(const Arguments& args, const char* name) {
  const int64_t value = args[name].as_int();
  if (value <= 0) fail("'{}' must be positive, but is {}", name, value);
  return value;
}

Value ceiling_division(const Arguments& args) {
  return apply_unary("-", apply_binary("//", apply_unary("-", {args["a"].as_int()}), {args["b"].as_int()}));
}

Value next_pow2(const Arguments& args) {
  const auto n = static_cast<uint64_t>(std::max<int64_t>(args["n"].as_int(), 1));
  return apply_binary("<<", {int64_t{1}}, {static_cast<int64_t>(std::bit_width(n - 1))});
}

/// Into how many parts to cut a reduction of length K over G groups, so that `target` blocks fill the device.
Value split_parts(const Arguments& args) {
  const int64_t length = positive(args, "K");
  const int64_t groups = positive(args, "G");
  const int64_t target = positive(args, "target");
  if (groups >= target || length < args["min_k"].as_int()) return {int64_t{1}};
  return {std::max<int64_t>(1, std::min(cdiv(target, groups), length / positive(args, "min_part")))};
}

Value split_chunk(const Arguments& args) {
  const int64_t granule = positive(args, "granule");
  return apply_binary("*", {cdiv(cdiv(positive(args, "K"), positive(args, "parts")), granule)}, {granule});
}

Value product(const Arguments& args) {
  Value result{int64_t{1}};
  for (const int64_t factor : args["items"].as_ints()) result = apply_binary("*", result, {factor});
  return result;
}

template <double (*Function)(double)>
Value of_float(const Arguments& args) {
  return {Function(args["x"].as_float())};
}

template <double (*Function)(double)>
Value rounded(const Arguments& args) {
  return {args["x"].is<double>() ? of_float<Function>(args).as_int() : args["x"].as_int()};
}

struct Builtin {
  Parameters parameters;
  Value (*call)(const Arguments&);
};

const std::vector<Builtin>& builtins() {
  static const std::vector<Builtin> kBuiltins{
      {"cdiv(a, b)", ceiling_division},
      {"next_pow2(n)", next_pow2},
      {"split_parts(K, G, target, min_k, min_part)", split_parts},
      {"split_chunk(K, parts, granule)", split_chunk},
      {"prod(items)", product},
      {"len(items)",
       [](const Arguments& a) { return Value{static_cast<int64_t>(a["items"].as_list().size())}; }},
      {"itemsize(dtype)",
       [](const Arguments& a) {
         const int bits = info(a["dtype"].as_dtype()).bits;
         return bits < 8 ? Value{bits / 8.0} : Value{int64_t{bits / 8}};
       }},
      {"abs(x)", [](const Arguments& a) { return apply_unary(a["x"].as_float() < 0 ? "-" : "+", a["x"]); }},
      {"float(x)", [](const Arguments& a) { return Value{a["x"].as_float()}; }},
      {"rsqrt(x)", [](const Arguments& a) { return Value{1 / std::sqrt(a["x"].as_float())}; }},
      {"int(x)", rounded<std::trunc>},
      {"floor(x)", rounded<std::floor>},
      {"ceil(x)", rounded<std::ceil>},
      {"sqrt(x)", of_float<std::sqrt>},
      {"exp(x)", of_float<std::exp>},
      {"log(x)", of_float<std::log>},
      {"log2(x)", of_float<std::log2>},
  };
  return kBuiltins;
}

Value extreme(const Call& call) {
  const List& items = call.values.size() == 1 ? call.values[0].as_list() : call.values;
  if (items.empty()) fail("{}() needs at least one number", call.name);
  Value best = items[0];
  for (const Value& item : items) {
    if (apply_binary(call.name == "min" ? "<" : ">", item, best).as_bool()) best = item;
  }
  return best;
}

}  // namespace

std::optional<Value> call_builtin(const Call& call) {
  if (call.name == "min" || call.name == "max") return extreme(call);
  for (const Builtin& builtin : builtins()) {
    if (builtin.parameters.function() == call.name) return builtin.call(Arguments(builtin.parameters, call));
  }
  return std::nullopt;
}

Names builtin_names() {
  Names names{"min", "max"};
  for (const Builtin& builtin : builtins()) names.push_back(builtin.parameters.function());
  return names;
}

}  // namespace isokern
