#include "corpus/plan/planner.hpp"

#include "corpus/language/lexer.hpp"
#include "corpus/plan/languages.hpp"
#include "corpus/plan/plan_line.hpp"

namespace isokern {
namespace {

class Planner {
 public:
  Planner(const Port& port, const Point& point, const Signature& signature, const Target& target,
          const Tuning& tuning, PlannedPort& planned)
      : port_(port), target_(target), tuning_(tuning), scope_(point, signature, target), planned_(planned) {
    plan().buffers = signature.buffers;
  }

  /// Gives the port that is to be planned in this one's place, if any.
  const Port* run() {
    for (const Statement& statement : port_.plan) {
      locating(statement.where, [&] { apply(statement); });
      if (defers_) return port_.substitute.get();
      if (!planned_.verdict.ok()) return nullptr;
    }
    finish();
    return nullptr;
  }

 private:
  Plan& plan() { return planned_.plan; }
  const Language& language() const { return *language_of(port_.compiler); }
  bool is_python() const { return language().is_built_for_each_launch(); }
  void unsupported(std::string reason) { planned_.verdict = {Status::unsupported, std::move(reason)}; }

  void apply(const Statement& statement) {
    struct Directive {
      Parameters parameters;
      void (Planner::*apply)(const PlanLine&);
    };
    static const std::vector<Directive> kDirectives{
        {"launch(kernel, grid=None, block=None, shared=0, args=[], "
         "cluster=1, when=True, constants=None, options=None, overlap=False)",
         &Planner::launch},
        {"scratch(dtype, dims, when=True)", &Planner::scratch},
        {"zero(buffer, when=True)", &Planner::zero},
        {"copy(to, source, when=True)", &Planner::copy},
        {"overwrite(output, input)", &Planner::overwrite},
        {"require(condition)", &Planner::require},
        {"defer_to(port, when=True)", &Planner::defer_to},
        {"gpu_only()", &Planner::gpu_only},
        {"arch(name)", &Planner::arch}};
    const Expr& expr = statement.value;
    const std::string called = expr.kind == Expr::Kind::call ? expr.name : "";
    if (called == "compiler" || called == "mirrors") return;  // They were read with the file.
    if (called == "constants") return declare_constants(expr);
    if (called == "tune") return tune(statement);
    for (const auto& [parameters, handler] : kDirectives) {
      if (parameters.function() != called) continue;
      if (called != "scratch" && !statement.targets.empty()) fail("{}() has no value to assign", called);
      return (this->*handler)(PlanLine(statement, parameters, scope_));
    }
    const Value value = scope_.evaluate(expr);
    if (statement.targets.empty())
      fail("this line has no effect; a plan line is 'name = value' or a directive");
    scope_.define(statement, value);
  }

  void tune(const Statement& statement) {
    if (statement.targets.size() != 1 || statement.value.operands.empty())
      fail("write 'NAME = tune(default, others...)'");
    Tunable tunable{statement.targets[0]};
    for (const Expr& choice : statement.value.operands) {
      const int64_t value = scope_.evaluate(choice).as_int();
      if (!contains(tunable.values, value)) tunable.values.push_back(value);
    }
    const auto chosen = tuning_.find(tunable.name);
    scope_.define(statement, {chosen == tuning_.end() ? tunable.values.front() : chosen->second});
    planned_.tunables.push_back(std::move(tunable));
  }

  Value constant(const Expr& expr) {
    Value value = scope_.evaluate(expr);
    if (!value.is_number() && !value.is<DType>() && !(is_python() && value.is<std::string>())) {
      fail("the constant {} must be a number or a dtype, but is {}", to_text(expr), value.text());
    }
    fixed_sizes_.merge(scope_.sizes_behind(expr));
    return value;
  }

  void declare_constants(const Expr& call) {
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Expr& operand = call.operands[i];
      if (call.keywords[i].empty() && operand.kind != Expr::Kind::name) {
        fail("constants() takes names; write NAME={} to give this one a name", to_text(operand));
      }
      constants_[call.keywords[i].empty() ? operand.name : call.keywords[i]] = constant(operand);
    }
  }

  Bindings dictionary(const PlanLine& line, const char* name) {
    if (!line.given(name)) return {};
    if (!is_python()) fail("'{}=' is for the launches of Python ports", name);
    const Expr& call = line.expr(name);
    if (call.kind != Expr::Kind::call || call.name != "dict" || contains(call.keywords, "")) {
      fail("write {}=dict(NAME=value, ...)", name);
    }
    Bindings values;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const bool is_constant = std::string_view(name) == "constants";
      values[call.keywords[i]] = is_constant ? constant(call.operands[i]) : scope_.evaluate(call.operands[i]);
    }
    return values;
  }

  /// Only a kernel can be overlapped. Where nothing can, the launch is an ordinary one, and as right.
  bool overlaps(const PlanLine& line) {
    if (!line.value("overlap").as_bool()) return false;
    if (is_python()) fail("'overlap=' is for CUDA launches");
    const std::vector<Launch>& earlier = plan().launches;
    return !earlier.empty() && earlier.back().kind == Launch::Kind::kernel && !target_.is_before_hopper();
  }

  void admit_tensor_map(const TensorMap& map) {
    if (!is_python()) check_box(map);
    if (is_python() && map.swizzle_bytes != 0) fail("Triton chooses a tensor map's swizzle itself");
    if (!target_.backend().runs_ptx) unsupported(kOnlyOnGpu);
    if (target_.is_before_hopper()) unsupported(target_.lacks("a tensor map", kHopper));
  }

  void launch(const PlanLine& line) {
    if (language().dialect == Dialect::function) fail("a torch port makes its own launches");
    if (line.skipped()) return;
    Launch launch{.kernel = line.word("kernel"), .line = line.statement.where.line};
    if (!is_identifier(launch.kernel) && port_.compiler != "binary")
      fail("'{}' is no kernel's name", launch.kernel);
    read_geometry(line, language(), launch);
    if (const auto reason = target_.why_too_large(launch.shared_bytes, volume(launch.cluster)))
      unsupported(*reason);
    launch.overlaps = overlaps(line);
    Program program{.kernels = {launch.kernel},
                    .constants = dictionary(line, "constants"),
                    .options = dictionary(line, "options")};
    const Value arguments = line.value("args");
    for (const Value& value : arguments.as_list()) {
      if (!value.is<Handle>()) {
        fail(
            "argument {} is {}; an argument is a buffer, or a scalar with its type: i32(e), i64(e), f32(e) "
            "or f64(e)",
            launch.arguments.size() + 1, value.text());
      }
      PlanScope::Object object = scope_.object(value);
      if (language().makes_own_tensor_maps) object.tensor_map.reset();
      // Host code is compiled for its tensors' shapes.
      if (language().dialect == Dialect::launcher && !object.scalar)
        fixed_sizes_.merge(scope_.sizes_behind(object.view));
      if (object.structure && is_python()) fail("{} takes no struct(); pass its members", language().name);
      for (const Relocation& relocation : launch.arguments.emplace_back(to_argument(object)).relocations) {
        if (relocation.tensor_map) admit_tensor_map(*relocation.tensor_map);
      }
      if (is_python()) {
        program.hints.push_back({in_whole_bytes(object.view.layout), object.scalar,
                                 object.tensor_map ? object.tensor_map->box : Shape{}});
      }
    }
    if (is_python() || plan().programs.empty()) {
      plan().programs.push_back(std::move(program));
    } else if (!contains(plan().programs[0].kernels, launch.kernel)) {
      plan().programs[0].kernels.push_back(launch.kernel);
    }
    launch.program = plan().programs.size() - 1;
    if (language().lacks_launch_bounds) bound_threads(launch);
    plan().launches.push_back(std::move(launch));
  }

  void bound_threads(const Launch& launch) {
    Value& most =
        plan().programs[0].options.try_emplace(launch.kernel + ".maxntid", int64_t{1}).first->second;
    most = Value{std::max(most.as_int(), volume(launch.block))};
  }

  void scratch(const PlanLine& line) {
    if (line.statement.targets.size() != 1) fail("write 'name = scratch(dtype, [dims])'");
    View view{line.statement.targets[0]};
    if (!line.skipped()) {
      view.layout = row_major(line.value("dtype").as_dtype(), line.value("dims").as_ints());
      view.buffer = static_cast<int>(plan().buffers.size());
      plan().buffers.push_back({view.name, Role::scratch, bytes_of(view.layout.dtype, extent(view.layout))});
    }
    scope_.define(line.statement, scope_.add({view}));
  }

  View existing_buffer(const PlanLine& line, const char* name) {
    View view = scope_.buffer(line.value(name));
    if (view.buffer < 0)
      fail("the line that makes '{}' was skipped; give this one the same when=", view.name);
    return view;
  }

  /// Adds a memset or a copy over views that have no gaps.
  void transfer(const PlanLine& line, Launch::Kind kind, const std::vector<View>& views) {
    Launch launch{.kind = kind, .line = line.statement.where.line};
    for (const View& view : views) {
      const int64_t count = numel(view.layout.shape);
      const int64_t bytes = bytes_of(view.layout.dtype, count);
      if (count > 0 && extent(view.layout) - view.layout.offset != count)
        fail("'{}' has gaps between its elements", view.name);
      if (!launch.arguments.empty() && bytes != launch.bytes)
        fail("'{}' has {} bytes, not {}", view.name, bytes, launch.bytes);
      launch.bytes = bytes;
      launch.arguments.push_back(to_argument({view}));
    }
    if (launch.bytes > 0) plan().launches.push_back(std::move(launch));
  }

  void zero(const PlanLine& line) {
    if (!line.skipped()) transfer(line, Launch::Kind::zero, {existing_buffer(line, "buffer")});
  }

  void copy(const PlanLine& line) {
    if (!line.skipped())
      transfer(line, Launch::Kind::copy, {existing_buffer(line, "to"), existing_buffer(line, "source")});
  }

  void overwrite(const PlanLine& line) {
    const int input_index = existing_buffer(line, "input").buffer;
    Buffer& output = plan().buffers[existing_buffer(line, "output").buffer];
    Buffer& input = plan().buffers[input_index];
    if (output.role != Role::output || input.role != Role::input) fail("write overwrite(output, input)");
    if (input.updated || output.lies_in >= 0)
      fail("'{}' or '{}' is already written in place", output.name, input.name);
    if (output.bytes > input.bytes) {
      fail("'{}' needs {} bytes, but '{}' has {}", output.name, output.bytes, input.name, input.bytes);
    }
    output.lies_in = input_index;
    input.updated = true;
  }

  void require(const PlanLine& line) {
    if (!line.value("condition").as_bool()) unsupported("requires " + to_text(line.expr("condition")));
  }

  void defer_to(const PlanLine& line) {
    if (!port_.substitute || line.word("port") != port_.deferred) fail("a plan can defer to only one port");
    defers_ = !line.skipped();
  }

  void gpu_only(const PlanLine& /*line*/) {
    if (!target_.backend().runs_ptx) unsupported(kOnlyOnGpu);
  }

  void arch(const PlanLine& line) {
    arch_ = line.word("name");
    const std::optional<ArchName> name = parse_arch(arch_);
    if (!name) fail("'{}' is no architecture; write one such as sm_90a", arch_);
    const bool is_chosen = name->suffix == "f" || name->number == target_.arch_number();
    if (!is_chosen || !runs_on(arch_, target_.arch))
      unsupported(fmt::format("requires {}, and the device is {}", arch_, target_.arch));
  }

  void finish() {
    if (language().dialect == Dialect::function) {
      plan().programs.emplace_back();
    } else if (plan().launches.empty()) {
      fail_at({port_.file},
              "the port launches nothing; it needs a plan line such as "
              "'//@ launch(kernel, grid=..., block=..., args=[...])' whose when= holds");
    }
    const bool binary = port_.compiler == "binary";
    for (Program& program : plan().programs) {
      program.compiler = port_.compiler;
      program.file = binary ? port_.image_file : port_.file;
      program.source = binary ? port_.image : port_.source;
      // The Python compilers take a device, and choose among its features themselves.
      if (!is_python()) program.arch = arch_;
      program.constants.insert(constants_.begin(), constants_.end());
    }
    planned_.fixed_sizes.assign(fixed_sizes_.begin(), fixed_sizes_.end());
  }

  const Port& port_;
  const Target& target_;
  const Tuning& tuning_;
  PlanScope scope_;
  PlannedPort& planned_;
  Bindings constants_;
  std::set<std::string> fixed_sizes_;
  std::string arch_;
  bool defers_ = false;
};

}  // namespace

PlannedPort plan_port(const Port& port, const Point& point, const Signature& signature, const Target& target,
                      const Tuning& tuning) {
  if (!port.error.empty()) return {{Status::compile_error, port.error}};
  PlannedPort planned;
  try {
    if (const Port* substitute = Planner(port, point, signature, target, tuning, planned).run())
      return plan_port(*substitute, point, signature, target, tuning);
  } catch (const Error& error) {
    planned.verdict = {Status::compile_error, error.what()};
  }
  return planned;
}

}  // namespace isokern
