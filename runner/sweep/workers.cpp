#include "runner/sweep/workers.hpp"

#include "runner/compilers/cuda_source.hpp"
#include "runner/compilers/python_bridge.hpp"
#include "runner/system/locations.hpp"

namespace isokern {

WorkerSettings native_worker(Setup setup, double timeout_seconds) {
  return {{executable_path().string(), "serve-worker"}, {}, std::move(setup), timeout_seconds};
}

WorkerSettings python_worker(WorkerSettings native, const fs::path& cache) {
  const fs::path library = executable_path().parent_path().parent_path() / "lib/libisokern_worker.so";
  if (!fs::exists(library))
    fail_at({library.string()}, "is missing; PyTorch's series need it beside the isokern command");
  native.command = bridge_command(find_python().value(),
                                  {"host", library.string(), std::to_string(native.setup.device_index)});
  native.environment = bridge_environment(cache);
  return native;
}

std::vector<WorkerSettings> sanitized_workers(WorkerSettings native) {
  constexpr double kSlowdown = 10;
  native.setup.sanitized = true;
  native.setup.timing.reset();
  native.timeout_seconds *= kSlowdown;
  if (native.setup.on_host) {
    const std::string runtime(trim(run_command({"g++", "-print-file-name=libasan.so"}).output));
    if (!runtime.starts_with('/')) fail("--sanitize needs g++'s libasan; run 'isokern setup'");
    native.environment = {{"LD_PRELOAD", runtime},
                          {"ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1:redzone=512"}};
    return {native};
  }
  const std::optional<fs::path> sanitizer = find_cuda_program("compute-sanitizer");
  if (!sanitizer) fail("--sanitize needs compute-sanitizer, from the CUDA toolkit");
  std::vector<WorkerSettings> workers;
  for (const Names& tool : {Names{"--tool=memcheck", "--padding=4096"}, Names{"--tool=racecheck"}}) {
    workers.emplace_back(native).command =
        Names{sanitizer->string()} + tool +
        Names{"--error-exitcode=1", "--print-limit=1", "--show-backtrace=no", "--kernel-name-exclude",
              "regex=^isokern_"} +
        native.command;
  }
  return workers;
}

}  // namespace isokern
