#include "corpus/plan/plan_scope.hpp"

#include "corpus/graph/shape_queries.hpp"

namespace isokern {

PlanScope::PlanScope(const Point& point, const Signature& signature, const Target& target)
    : point_(point), signature_(signature) {
  scope_.names = point.values;
  scope_.names["SMS"] = {int64_t{target.sms}};
  for (const auto* views : {&signature.inputs, &signature.outputs}) {
    for (const View& view : *views) scope_.names[view.name] = add({view});
  }
  for (const auto& entry : scope_.names) fixed_names_.push_back(entry.first);
  // These are not reserved: a pattern or a port that has such a name of its own keeps it.
  scope_.names.insert({{"ARCH", {int64_t{target.arch_number()}}},
                       {"MAX_SHARED", {target.limits.shared_bytes}},
                       {"MAX_CLUSTER", {int64_t{target.limits.cluster_blocks}}}});
  for (const auto& [name, value] : point.values) {
    if (!value.is<DType>()) sizes_behind_[name] = {name};
  }
  scope_.call = [this](const Call& made) { return call(made); };
  // The plan's own lines are listed too, so that a typo in one gets a suggestion.
  scope_.functions = {"size", "stride",    "numel",   "i32",      "i64",       "f32",
                      "f64",  "view",      "tune",    "require",  "constants", "scratch",
                      "zero", "overwrite", "launch",  "gpu_only", "arch",      "compiler",
                      "copy", "tma",       "storage", "struct",   "pad",       "defer_to"};
}

Value PlanScope::add(Object object) {
  objects_.push_back(std::move(object));
  return {Handle{objects_.size() - 1}};
}

View PlanScope::buffer(const Value& value) const {
  if (!value.is<Handle>() || object(value).scalar || object(value).tensor_map || object(value).structure)
    fail("expected a buffer's name");
  return object(value).view;
}

void PlanScope::define(const Statement& statement, const Value& value) {
  const std::set<std::string> sizes =
      value.is<Handle>() ? std::set<std::string>{} : sizes_behind(statement.value);
  for (const std::string& name : statement.targets) {
    if (contains(fixed_names_, name))
      fail("'{}' is set by the pattern or the device; choose another name", name);
    sizes_behind_[name] = sizes;
  }
  assign(statement.targets, value, scope_);
}

std::set<std::string> PlanScope::sizes_among(const Shape& used) const {
  std::set<std::string> sizes;
  for (const auto& [name, value] : point_.values) {
    if (value.is<int64_t>() && contains(used, value.as_int())) sizes.insert(name);
  }
  return sizes;
}

std::set<std::string> PlanScope::sizes_behind(const View& view) const {
  for (const auto* views : {&signature_.inputs, &signature_.outputs}) {
    const auto whole = std::ranges::find(*views, view.buffer, &View::buffer);
    if (whole != views->end()) return sizes_among(whole->layout.shape);
  }
  return sizes_among(view.layout.shape);
}

std::set<std::string> PlanScope::sizes_behind(const Expr& expr) const {
  std::set<std::string> sizes;
  if (expr.kind == Expr::Kind::name && sizes_behind_.contains(expr.name)) return sizes_behind_.at(expr.name);
  if (expr.kind == Expr::Kind::call && (expr.name == "size" || expr.name == "numel") &&
      !expr.operands.empty()) {
    return sizes_among(expr.name == "size" ? evaluate(expr).as_ints()
                                           : buffer(evaluate(expr.operands[0])).layout.shape);
  }
  if (expr.kind == Expr::Kind::conditional) {
    sizes = sizes_behind(expr.operands[1]);
    sizes.merge(sizes_behind(expr.operands[evaluate(expr.operands[1]).as_bool() ? 0 : 2]));
    return sizes;
  }
  for (const Expr& operand : expr.operands) sizes.merge(sizes_behind(operand));
  return sizes;
}

std::optional<Value> PlanScope::call(const Call& call) {
  static const Parameters kView("view(buffer, dims, strides=[])");
  static const Parameters kTensorMap("tma(buffer, box, swizzle=0)");
  static const Parameters kStorage("storage(buffer)");
  static const Parameters kPadding("pad(bytes)");
  if (call.name == "struct") return structure(call);
  if (call.name == "pad") return add({.structure = padding(Arguments(kPadding, call)["bytes"].as_int())});
  if (call.name == "storage") return storage(Arguments(kStorage, call));
  if (call.name == "tma") return tensor_map(Arguments(kTensorMap, call));
  if (call.name == "view") return view(Arguments(kView, call));
  if (call.name == "i32" || call.name == "i64" || call.name == "f32" || call.name == "f64") {
    return scalar(*dtype_named(call.name), call);
  }
  if (auto answer = query_shape(call, [&](const Value& value) { return buffer(value).layout; }))
    return answer;
  if (contains(scope_.functions, call.name)) fail("{}() must stand on a plan line of its own", call.name);
  return std::nullopt;
}

Value PlanScope::scalar(DType dtype, const Call& call) {
  if (call.values.size() != 1) fail("{}() takes one number", call.name);
  const Value value = is_floating(dtype) ? Value{call.values[0].as_float()} : Value{call.values[0].as_int()};
  if (dtype == DType::i32 && (value.as_int() < INT32_MIN || value.as_int() > INT32_MAX)) {
    fail("{} does not fit i32; pass it as i64", value.as_int());
  }
  return add({{.layout = {dtype}}, value});
}

Value PlanScope::view(const Arguments& args) {
  View view = buffer(args["buffer"]);
  if (!is_row_major(view.layout)) fail("view() needs a row-major buffer, and '{}' is not", view.name);
  const Layout whole = view.layout;
  view.layout = row_major(whole.dtype, infer_shape(args["dims"].as_ints(), numel(whole.shape)));
  view.layout.offset = whole.offset;
  if (const Shape strides = args["strides"].as_ints(); !strides.empty()) {
    view.layout.strides = strides;
    if (extent(view.layout) > extent(whole))
      fail("the strides {} reach past the end of '{}'", shape_text(strides), view.name);
  }
  return add({view});
}

Value PlanScope::storage(const Arguments& args) {
  View view = buffer(args["buffer"]);
  const bool is_scratch = view.buffer < 0 || std::cmp_greater_equal(view.buffer, signature_.buffers.size());
  const DType dtype = view.layout.dtype;
  view.layout = row_major(dtype, {is_scratch ? extent(view.layout)
                                             : signature_.buffers[view.buffer].bytes * 8 / info(dtype).bits});
  return add({view});
}

Value PlanScope::tensor_map(const Arguments& args) {
  const View view = buffer(args["buffer"]);
  if (view.buffer < 0) fail("the line that makes '{}' was skipped, so it can have no tensor map", view.name);
  const TensorMap map{in_whole_bytes(view.layout), args["box"].as_ints(), args["swizzle"].as_int()};
  check_addressable(map);
  return add({view, std::nullopt, map});
}

Value PlanScope::structure(const Call& call) {
  std::vector<Structure> members;
  std::optional<int64_t> alignment;
  for (size_t i = 0; i < call.values.size(); ++i) {
    const Value& value = call.values[i];
    if (const std::string keyword = i < call.keywords.size() ? call.keywords[i] : ""; !keyword.empty()) {
      if (keyword != "align") fail("struct() takes its members in order, and 'align', but not '{}'", keyword);
      alignment = value.as_int();
    } else if (value.is<Handle>()) {
      members.push_back(object(value).structure.value_or(as_member(to_argument(object(value)))));
    } else {
      fail("member {} is {}; a member is a buffer, a scalar such as i32(e), tma(), struct() or pad()", i + 1,
           value.text());
    }
  }
  return add({.structure = lay_out(members, alignment)});
}

Argument to_argument(const PlanScope::Object& object) {
  if (object.structure) return object.structure->argument;
  const View& view = object.view;
  if (!object.scalar) {
    Argument pointer = make_argument(ArgumentKind::pointer, uint64_t{0});
    if (view.buffer >= 0)
      pointer.relocations.push_back({0, view.buffer, view.layout.offset_bytes(), object.tensor_map});
    if (!object.tensor_map) return pointer;
    return {ArgumentKind::structure, std::string(TensorMap::kBytes, '\0'), pointer.relocations};
  }
  switch (view.layout.dtype) {
    case DType::i32:
      return make_argument(ArgumentKind::integer, static_cast<int32_t>(object.scalar->as_int()));
    case DType::i64: return make_argument(ArgumentKind::integer, object.scalar->as_int());
    case DType::f32:
      return make_argument(ArgumentKind::floating, static_cast<float>(object.scalar->as_float()));
    default: return make_argument(ArgumentKind::floating, object.scalar->as_float());
  }
}

}  // namespace isokern
