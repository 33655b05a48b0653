#include "tests/support/host_reference.hpp"

#include "oracles/gate/gate.hpp"
#include "oracles/kernels/launch.hpp"
#include "runner/compilers/toolchain.hpp"
#include "runner/devices/host/host_device.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

/// The oracles' kernels, and one more that reads a reference out through the gate's own functions.
Program reading_program() {
  Program program = oracle_program();
  program.kernels.emplace_back("read_out");
  program.source += R"(
    using namespace isokern::oracle;
    extern "C" __global__ void read_out(GateArgs args, double* out) {
      for (i64 i = 0; i < args.walk.count; ++i) {
        const Estimate x = load(args.expected, locate<1>(args.walk, i).of[0]);
        *out++ = x.value, *out++ = tolerance(x, args.type), *out++ = x.jump;
        *out++ = args.notes->inputs == Inputs::nans || judge(x, args.type, infinity() * 0).passes();
        *out++ = judge(x, args.type, copysign(infinity(), x.value)).passes();
      }
    })";
  return program;
}

struct Host {
  std::unique_ptr<Device> device = make_host_device(0, 132, false);
  Module module;

  Host() {
    const Compiled compiled =
        Toolchain({default_cache()}).compile_builtin(reading_program(), {"host"}).compiled;
    if (!compiled.verdict.ok()) fail("{}", compiled.verdict.reason);
    module = device->load(compiled.binary);
  }
};

Host& host() {
  static Host instance;
  return instance;
}

}  // namespace

HostReference::HostReference(const Pattern& pattern, const Point& point, const Draw& draw,
                             int64_t most_elements)
    : graph_(trace_graph(pattern, point)),
      workspace_(*host().device, host().module,
                 plan_reference(graph_, host().device->info().target(), most_elements), false) {
  workspace_.draw(draw);
}

std::vector<Element> HostReference::output(const std::string& name) const {
  const Reference& reference = workspace_.reference();
  const View* view = find_named(graph_.signature.outputs, name);
  std::vector<Element> elements(numel(view->layout.shape));
  // The survey's launches are given just what is needed, one for each output after the memset.
  Plan plan = survey_plan(reference);
  const Argument args = plan.launches.at(1 + (view - graph_.signature.outputs.data())).arguments.at(0);
  plan.launches = {{.kernel = "read_out",
                    .arguments = {args, make_argument(ArgumentKind::pointer,
                                                      reinterpret_cast<Address>(elements.data()))}}};
  host().device->enqueue(workspace_.bind_oracle(plan, workspace_.addresses()));
  return elements;
}

}  // namespace isokern
