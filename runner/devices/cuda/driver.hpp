#pragma once

#include <cuda.h>

#include <memory>

#include "corpus/support/error.hpp"
#include "runner/system/library.hpp"

// The CUDA driver, opened at run time so that isokern starts on a machine that has none.
namespace isokern {

// clang-format off
#define ISOKERN_DRIVER_FUNCTIONS(X)                                                                           \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)                                       \
  X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetUuid_v2) X(cuDeviceGetAttribute)         \
  X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuCtxResetPersistingL2Cache)           \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamBeginCapture) X(cuStreamEndCapture)   \
  X(cuMemPoolCreate) X(cuMemPoolDestroy) X(cuMemPoolSetAttribute) X(cuMemPoolTrimTo)                          \
  X(cuMemAllocFromPoolAsync) X(cuMemFreeAsync) X(cuMemHostAlloc) X(cuMemFreeHost)                             \
  X(cuMemsetD8Async) X(cuMemcpyDtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync)                           \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuLaunchKernelEx)                            \
  X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuFuncGetName) X(cuKernelGetFunction)                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuTensorMapEncodeTiled)                                    \
  X(cuGraphInstantiate) X(cuGraphUpload) X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy)             \
  X(cuGraphGetNodes) X(cuGraphNodeGetType) X(cuGraphKernelNodeGetParams) X(cuGraphKernelNodeGetAttribute)     \
  X(cuGraphMemsetNodeGetParams) X(cuGraphMemcpyNodeGetParams) X(cuGraphChildGraphNodeGetGraph)                \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime) X(cuCtxSetLimit)
// clang-format on

struct Driver {
  ISOKERN_DRIVER_FUNCTIONS(ISOKERN_DECLARE_FUNCTION)
};

/// This process has been given no GPU, so it may well use the host.
class NoGpu : public Error {
 public:
  using Error::Error;
};

/// Opens and initialises the driver at the first call. Throws NoGpu, or for a GPU that is there but cannot be
/// used, an Error with the cure.
const Driver& driver();

/// Throws a DeviceFault that names the action and the driver's error.
void check(CUresult result, const char* action);

/// Gives a driver handle an owner that destroys it.
template <typename Object>
std::shared_ptr<Object> owned(Object* handle, CUresult (*destroy)(Object*)) {
  return {handle, destroy};
}

}  // namespace isokern
