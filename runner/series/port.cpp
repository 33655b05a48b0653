// A port with a launch plan: CUDA, Triton, cuTile or a binary.
#include "corpus/support/hash.hpp"
#include "runner/compilers/fit.hpp"
#include "runner/compilers/link.hpp"
#include "runner/series/kind.hpp"

namespace isokern {
namespace {

/// A back end's own compiler takes much that a GPU's does not: a missing header, a call of a host function, a
/// kernel that is not extern "C". Where there is no compiler for a GPU, nothing is known.
Verdict fitness_for_gpu(const Series& series, Plan plan, Toolchain& toolchain) {
  std::vector<Binary> binaries;
  for (const Program& program : plan.programs) {
    Compiled compiled = toolchain.compile_port(program, series.compiler, Target{}).compiled;
    if (!compiled.verdict.ok()) return is_failure(compiled.verdict.status) ? compiled.verdict : Verdict{};
    binaries.push_back(std::move(compiled.binary));
  }
  link(plan, binaries, series.file());
  return fit_to_device(plan, binaries, Target{});
}

Verdict build_port(const BuildRequest& request, Built& built) {
  if (request.target.backend().compiler.empty()) return compile_plan(request, built);
  // A back end with a compiler of its own takes .cu files, and no other compiler means anything there.
  const Series& series = request.series;
  if (!find_named(compiler_kinds(), request.toolchain.spec_of(series.compiler).kind)->takes_cuda)
    return {Status::unsupported, kOnlyOnGpu};
  if (!series.named.label.empty())
    return {Status::unsupported, fmt::format("{} compiles only for a GPU", series.compiler)};
  const Verdict on_gpu = fitness_for_gpu(series, built.series.plan, request.toolchain);
  return on_gpu.ok() ? compile_plan(request, built) : on_gpu;
}

std::string hash_of_port(const Series& series, Toolchain& toolchain) {
  const Port& port = *series.port;
  Hasher hasher;
  hasher.add(toolchain.source_hash(port.file, port.source)).add(port.image).add(port.error);
  if (const auto& substitute = port.substitute) {
    hasher.add(substitute->error.empty() ? toolchain.source_hash(substitute->file, substitute->source)
                                         : substitute->error);
  }
  return hasher.hex();
}

}  // namespace

SeriesKind port_kind() {
  return {.name = "launches",
          .is_port = true,
          .plan =
              [](const Series& series, const Graph& graph, const Target& target) {
                return plan_port(*series.port, graph.point, graph.signature, target, series.tuning);
              },
          .source_hash = hash_of_port,
          .options =
              [](const BuildRequest& request) {
                return request.toolchain.recorded_options(request.series.compiler);
              },
          .build = build_port};
}

}  // namespace isokern
