#include "runner/workers/kinds.hpp"

#include "runner/compilers/python_bridge.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

std::string torch_device(const DeviceInfo& info) {
  return info.target().backend().runs_ptx ? fmt::format("cuda:{}", info.index) : "cpu";
}

}  // namespace

WorkerSettings native_worker(Setup setup, double timeout_seconds) {
  return {{executable_path().string(), "serve-worker"}, {}, std::move(setup), timeout_seconds};
}

WorkerSettings python_worker(WorkerSettings native, const fs::path& cache) {
  const fs::path library = executable_path().parent_path().parent_path() / "lib/libisokern_worker.so";
  if (!fs::exists(library))
    fail_at({library.string()}, "is missing; PyTorch's series need it beside the isokern command");
  native.command = bridge_command(find_python().value(),
                                  {"worker", library.string(), torch_device(native.setup.device.info)});
  native.environment = torch_environment(cache, native.setup.device.info.record.name);
  return native;
}

std::vector<WorkerSettings> sanitized_workers(WorkerSettings native) {
  constexpr double kSlowdown = 10;
  native.setup.device.sanitized = true;
  native.setup.device.timing.reset();
  native.timeout_seconds *= kSlowdown;
  std::vector<WorkerSettings> workers;
  for (const Sanitizer& sanitizer : kind_of(native.setup.device.info).sanitizers())
    workers.push_back(
        {sanitizer.command + native.command, sanitizer.environment, native.setup, native.timeout_seconds});
  return workers;
}

}  // namespace isokern
