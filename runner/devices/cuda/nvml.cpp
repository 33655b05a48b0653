#include "runner/devices/cuda/nvml.hpp"

#include <array>

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"
#include "corpus/support/strings.hpp"
#include "runner/system/library.hpp"

namespace isokern {
namespace {

// Some toolkits lack nvml.h, so the few calls are declared here. Each returns 0 for success.
struct Nvml {
  int (*init)();
  int (*driver_version)(char* text, unsigned length);
  int (*device_by_uuid)(const char* uuid, void** device);
  int (*clock)(void* device, int domain, unsigned* mhz);
  int (*throttle_reasons)(void* device, unsigned long long* reasons);
  int (*compute_processes)(void* device, unsigned* count, void* processes);
};

constexpr int kSmClock = 1;
constexpr int kInsufficientSize = 7;

// The other reasons (idle, clocks set by the administrator) are not a change during a measurement.
constexpr std::array<std::pair<unsigned long long, const char*>, 5> kThrottleReasons{
    {{0x04, "the power cap"},
     {0x08, "a hardware slowdown"},
     {0x20, "the temperature"},
     {0x40, "a thermal slowdown"},
     {0x80, "the power brake"}}};

std::optional<Nvml> open_nvml() {
  try {
    const Library library = Library("libnvidia-ml.so.1").keep_loaded();
    Nvml api{};
    library.find(api.init, "nvmlInit_v2");
    library.find(api.driver_version, "nvmlSystemGetDriverVersion");
    library.find(api.device_by_uuid, "nvmlDeviceGetHandleByUUID");
    library.find(api.clock, "nvmlDeviceGetClockInfo");
    library.find(api.throttle_reasons, "nvmlDeviceGetCurrentClocksThrottleReasons");
    library.find(api.compute_processes, "nvmlDeviceGetComputeRunningProcesses_v3");
    if (const int result = api.init(); result != 0) fail("error {}", result);
    return api;
  } catch (const Error& error) {
    log::warn("without NVML, throttling shows only as drift of the control kernel: {}", error.what());
    return std::nullopt;
  }
}

const std::optional<Nvml>& nvml() {
  static const std::optional<Nvml> kNvml = open_nvml();
  return kNvml;
}

}  // namespace

std::optional<GpuHealth> read_gpu_health(const std::string& uuid) {
  void* device = nullptr;
  if (!nvml() || nvml()->device_by_uuid(uuid.c_str(), &device) != 0) return std::nullopt;
  unsigned mhz = 0;
  unsigned long long bits = 0;
  nvml()->clock(device, kSmClock, &mhz);
  nvml()->throttle_reasons(device, &bits);
  Names reasons;
  for (const auto& [bit, reason] : kThrottleReasons) {
    if ((bits & bit) != 0) reasons.emplace_back(reason);
  }
  GpuHealth health{static_cast<int>(mhz), join(reasons)};
  unsigned count = 0;
  if (nvml()->compute_processes(device, &count, nullptr) == kInsufficientSize) health.processes = count;
  return health;
}

std::string driver_release() {
  std::array<char, 96> text{};
  if (nvml()) nvml()->driver_version(text.data(), text.size());
  return text.data();
}

}  // namespace isokern
