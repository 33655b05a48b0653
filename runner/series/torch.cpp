// The series that PyTorch runs: `eager`, `compile`, `compile_tuned`, and ports with compiler(torch). Python
// captures their launches in the worker, on the worker's own inputs.
#include "runner/compilers/variables.hpp"
#include "runner/series/build.hpp"
#include "runner/series/torch_request.hpp"

namespace isokern {
namespace {

/// For a helper, which makes inputs of its own: where each input of offsets ends, and each index's bound.
Json describe_index_ranges(const Graph& graph) {
  Json ranges{{"offsets", Json::object()}, {"indices", Json::object()}};
  for (const Input& input : graph.inputs) {
    if (!input.fill.is_index()) continue;
    const bool ascends = input.fill.kind == Generator::row_offsets;
    ranges[ascends ? "offsets" : "indices"][input.name] = static_cast<int64_t>(input.fill.a);
  }
  return ranges;
}

/// Writes down everything that Python needs but the addresses.
Verdict write_request(const BuildRequest& request, Built& built) {
  const auto& [series, pattern, graph, target, toolchain, sanitized] = request;
  const std::optional<std::string> version = toolchain.installed_version("torch");
  if (!version) return {Status::unsupported, toolchain.missing_reason("torch")};
  built.record.compiler_version = *version;

  Json message = describe_point(pattern, graph);
  message["kind"] = series.port ? "port" : series.kind->name;
  message["is_check"] = graph.point.is_check;
  message.update(describe_index_ranges(graph));
  if (series.port) {
    const std::vector<fs::path> folders = toolchain.include_folders(pattern.file);
    const std::vector<Program>& programs = built.series.plan.programs;
    message.update({{"file", series.port->file},
                    {"pattern_file", pattern.file},
                    {"source", series.port->source},
                    {"folders", Names(folders.begin(), folders.end())},
                    {"constants", to_bridge(programs.empty() ? Bindings{} : programs[0].constants)},
                    {"read_once", variables_read_once()}});
  }
  built.series.request = json_text(message);
  return {};
}

Verdict write_request_for_gpu(const BuildRequest& request, Built& built) {
  if (!request.target.backend().runs_ptx) return {Status::unsupported, kOnlyOnGpu};
  return write_request(request, built);
}

/// torch.compile is given static shapes, so every size of the point is a constant to it.
PlannedPort plan_compile(const Series& /*series*/, const Graph& graph, const Target& /*target*/) {
  PlannedPort planned;
  for (const auto& [name, value] : graph.point.values) {
    if (!value.is<DType>()) planned.fixed_sizes.push_back(name);
  }
  return planned;
}

/// Finds an output in the input that it updates or views, or else adds a buffer for it to `own`.
View place_output(const Json& found, const View& wanted, const Workspace& workspace, std::vector<Buffer>& own,
                  Resident& resident) {
  const Shape shape = found.at("shape");
  const std::string dtype = found.at("dtype");
  if (shape != wanted.layout.shape || dtype != name_of(wanted.layout.dtype)) {
    throw Unfit({Status::wrong,
                 fmt::format("{} is {} {}, but the pattern has {} {}", wanted.name, dtype, shape_text(shape),
                             name_of(wanted.layout.dtype), shape_text(wanted.layout.shape))});
  }
  Layout layout{wanted.layout.dtype, shape, found.at("strides")};
  const Address address = found.at("address");
  const std::vector<Buffer>& buffers = workspace.graph().signature.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto offset_bytes = static_cast<int64_t>(address - workspace.addresses()[i]);
    if (buffers[i].role != Role::input || offset_bytes < 0 || offset_bytes >= buffers[i].bytes) continue;
    layout.offset = offset_bytes * CHAR_BIT / info(layout.dtype).bits;
    return {wanted.name, static_cast<int>(i), layout};
  }
  own.push_back({wanted.name, Role::output, bytes_of(layout.dtype, extent(layout))});
  resident.addresses.push_back(address);
  return {wanted.name, static_cast<int>(buffers.size() + own.size()) - 1, layout};
}

Executable adopt_launches(const Json& answer, Device& device) {
  Executable executable;
  try {
    executable = device.adopt(answer.at("graph"));
  } catch (const DeviceFault&) {
    throw;
  } catch (const Error& error) {
    throw Unfit({Status::unsupported, error.what()});
  }
  const Names own = answer.at("own_kernels");
  for (LaunchRecord& launch : executable.launches) {
    const auto matches = [&](const std::string& glob) { return glob_matches(glob, launch.kernel); };
    launch.own = launch.kind != "kernel" || std::ranges::any_of(own, matches);
  }
  return executable;
}

Resident capture_in_python(const BuiltSeries& series, const Workspace& workspace, AskPython python) {
  // Python runs the function before it captures it, and an index must be in range then too.
  workspace.device().enqueue(
      workspace.bind_oracle(restore_plan(workspace.reference()), workspace.addresses()));
  workspace.device().synchronize();

  const Json question{
      {"ask", "capture"}, {"series", Json::parse(series.request)}, {"addresses", workspace.addresses()}};
  const Json answer = Json::parse(python(json_text(question).c_str()));
  const Verdict verdict = bridge_verdict(answer);
  if (answer.value("fatal", false)) throw DeviceFault(verdict.reason, verdict.status);
  if (!verdict.ok()) throw Unfit(verdict);

  Resident resident{.addresses = workspace.addresses(), .settings = answer.at("settings")};
  for (const auto& [name, value] : code_variables("torch", answer.at("variables")))
    resident.settings["os.environ." + name] = value;
  std::vector<Buffer> own;
  std::vector<View> outputs;
  for (const View& wanted : workspace.graph().signature.outputs)
    outputs.push_back(
        place_output(answer.at("outputs").at(outputs.size()), wanted, workspace, own, resident));
  resident.executable = adopt_launches(answer, workspace.device());
  resident.stage = captured_stage(workspace.reference(), own, outputs, workspace.guard_bytes());
  return resident;
}

SeriesKind in_python(SeriesKind kind) {
  kind.compiler = "torch";
  kind.in_python = true;
  kind.build = write_request_for_gpu;
  kind.load = capture_in_python;
  return kind;
}

}  // namespace

SeriesKind eager_kind() {
  return in_python(
      {.name = "eager", .offer = SeriesKind::Offer::with_torch, .options = [](const BuildRequest& request) {
         return with_tf32(code_variables("eager"), request.pattern);
       }});
}

SeriesKind compile_kind() {
  return in_python({.name = "compile",
                    .offer = SeriesKind::Offer::with_torch,
                    .ask_ahead = "precompile",
                    .plan = plan_compile,
                    .options = [](const BuildRequest& request) {
                      return with_tf32(code_variables("torch"), request.pattern);
                    }});
}

SeriesKind compile_tuned_kind() {
  return in_python({.name = "compile_tuned",
                    .ask_ahead = "tune",
                    .plan = plan_compile,
                    .options = [](const BuildRequest& request) {
                      return Names{"max_autotune", "coordinate_descent_tuning"} +
                             compile_kind().options(request);
                    }});
}

SeriesKind torch_port_kind() {
  return in_python({.name = "port",
                    .plan = port_kind().plan,
                    .source_hash = port_kind().source_hash,
                    .options = [](const BuildRequest& request) {
                      return with_tf32(port_kind().options(request), request.pattern);
                    }});
}

SeriesKind callable_kind() {
  SeriesKind kind = torch_port_kind();
  kind.name = "callable";
  kind.build = write_request;
  return kind;
}

}  // namespace isokern
