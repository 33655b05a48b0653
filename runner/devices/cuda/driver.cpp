#include "runner/devices/cuda/driver.hpp"

#include "runner/devices/device.hpp"

namespace isokern {
namespace {

std::string describe(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  api.cuGetErrorName(result, &name);
  api.cuGetErrorString(result, &meaning);
  return name && meaning ? fmt::format("{} ({})", meaning, name)
                         : fmt::format("CUDA error {}", static_cast<int>(result));
}

Driver open_driver() {
  const Library library = Library("libcuda.so.1").keep_loaded();
  Driver api;
  ISOKERN_DRIVER_FUNCTIONS(ISOKERN_FIND_FUNCTION)
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS) fail("{}", describe(api, result));
  int version = 0;
  api.cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    fail("the driver supports CUDA {}, but isokern was built with CUDA {}", version / 1000,
         CUDA_VERSION / 1000);
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver kDriver = open_driver();
  return kDriver;
}

void check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS) throw DeviceFault(fmt::format("{}: {}", action, describe(driver(), result)));
}

}  // namespace isokern
