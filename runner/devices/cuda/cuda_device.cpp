#include "runner/devices/cuda/cuda_device.hpp"

#include <bit>
#include <utility>

#include "runner/devices/arguments.hpp"
#include "runner/devices/cuda/graph_nodes.hpp"
#include "runner/devices/cuda/nvml.hpp"
#include "runner/devices/cuda/tensor_maps.hpp"

namespace isokern {
namespace {

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "reading the GPU's attributes");
  return value;
}

/// As nvidia-smi and NVML spell a whole GPU's. A MIG slice has a UUID of its own.
std::string uuid_of(CUdevice device) {
  CUuuid uuid;
  check(driver().cuDeviceGetUuid_v2(&uuid, device), "reading the GPU's UUID");
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

CUdevice device_at(int ordinal) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "finding the GPU");
  return device;
}

/// The driver tells the size only for a loaded kernel, so it comes from the architecture. A cluster must lie
/// in one group of multiprocessors, of which a MIG slice may have just a part.
int largest_cluster(CUdevice device, const DeviceRecord& record) {
  if (attribute(device, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) return 1;
  const int blocks = is_mig_slice(record.uuid) ? kPortableCluster : limits_of(record.arch).cluster_blocks;
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(blocks, record.sms))));
}

DeviceInfo describe(int ordinal) {
  const CUdevice device = device_at(ordinal);
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "reading the GPU's name");
  int cuda = 0;
  driver().cuDriverGetVersion(&cuda);
  const int memory_khz = attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const int bus_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  DeviceInfo info{
      {.name = name.data(),
       .uuid = uuid_of(device),
       .arch = fmt::format("sm_{}{}", attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
       .driver =
           std::string(trim(fmt::format("{} (CUDA {}.{})", driver_release(), cuda / 1000, cuda % 1000 / 10))),
       .sms = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
       .sm_clock_mhz = attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
       .memory_clock_mhz = memory_khz / 1000,
       .peak_gb_per_s = 2e-6 * memory_khz * bus_bytes},  // Two transfers in each clock.
      attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
  info.cluster_blocks = largest_cluster(device, info.record);
  info.index = ordinal;
  return info;
}

/// Which channels and pages its buffers lie in changes a kernel of 2 µs by up to a tenth. The pool's choice
/// depends on all that ran before, so small points lie in memory that is allocated first, and kept.
constexpr int64_t kArenaBytes = 128 << 20;

/// What a kernel must opt in to, which a plan need not mention.
void allow_large_launch(const BoundLaunch& bound) {
  const auto function = static_cast<CUfunction>(bound.function->handle);
  int allowed = 0;
  check(driver().cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function),
        "loading a kernel");
  if (bound.launch.shared_bytes > allowed) {
    check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(bound.launch.shared_bytes)),
          "asking for the launch's shared memory");
  }
  if (volume(bound.launch.cluster) > kPortableCluster) {
    check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
          "asking for the launch's cluster size");
  }
}

}  // namespace

std::vector<DeviceInfo> list_gpus() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting the GPUs");
  if (count == 0) throw NoGpu("the driver lists none");
  std::vector<DeviceInfo> gpus;
  for (int i = 0; i < count; ++i) gpus.push_back(describe(i));
  return gpus;
}

CudaDevice::CudaDevice(int ordinal) : device_(device_at(ordinal)), info_(describe(ordinal)) {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, device_), "creating a CUDA context");
  check(driver().cuCtxSetCurrent(context), "entering the CUDA context");
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  stream_ = owned(stream, driver().cuStreamDestroy);

  // Mapping memory costs more than most references do, so a pool keeps it from one point to the next.
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, device_}};
  CUmemoryPool pool = nullptr;
  check(driver().cuMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_ = owned(pool, driver().cuMemPoolDestroy);
  cuuint64_t keep_all = UINT64_MAX;
  check(driver().cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all),
        "creating a memory pool");
  arena_ = allocate(kArenaBytes);
}

Memory CudaDevice::allocate(int64_t bytes) {
  size_t total = 0;
  check(driver().cuDeviceTotalMem(&total, device_), "reading the GPU's memory size");
  if (std::cmp_greater(bytes, total)) throw OutOfMemory(bytes);
  CUdeviceptr address = 0;
  const CUresult result =
      driver().cuMemAllocFromPoolAsync(&address, std::max<int64_t>(bytes, 1), pool_.get(), stream());
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(bytes);
  check(result, "allocating memory");
  return {reinterpret_cast<void*>(address),
          [address, stream = stream_](void*) { driver().cuMemFreeAsync(address, stream.get()); }};
}

Memory CudaDevice::allocate_in_place(int64_t bytes) {
  constexpr int64_t kAlignment = 512;
  if (arena_.use_count() == 1) arena_used_bytes_ = 0;
  if (bytes > kArenaBytes - arena_used_bytes_) return allocate(bytes);
  void* const place = static_cast<char*>(arena_.get()) + arena_used_bytes_;
  arena_used_bytes_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return {arena_, place};
}

void CudaDevice::release_spare_memory() {
  size_t total = 0;
  check(driver().cuDeviceTotalMem(&total, device_), "reading the GPU's memory size");
  synchronize();
  // What stays saves the next point an allocation, and is lost to other processes that take turns on the GPU.
  check(driver().cuMemPoolTrimTo(pool_.get(), total / 16), "releasing memory");
}

Module CudaDevice::load(const Binary& binary) {
  CUmodule loaded = nullptr;
  check(driver().cuModuleLoadData(&loaded, binary.image.data()), "loading the cubin");
  Module module{owned(loaded, driver().cuModuleUnload)};
  for (const KernelInfo& kernel : binary.kernels) {
    CUfunction function = nullptr;
    check(driver().cuModuleGetFunction(&function, loaded, kernel.name.c_str()), "loading a kernel");
    module.functions[kernel.name] = {function, kernel};
  }
  return module;
}

void CudaDevice::launch_kernel(const BoundLaunch& bound) {
  const Launch& launch = bound.launch;
  if (launch.shared_bytes > 0) allow_large_launch(bound);
  const auto size = [](const Dim3& dims, size_t axis) { return static_cast<unsigned>(dims.at(axis)); };
  std::vector<CUlaunchAttribute> attributes;
  if (volume(launch.cluster) > 1) {
    attributes.emplace_back(CUlaunchAttribute{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
        .value.clusterDim = {size(launch.cluster, 0), size(launch.cluster, 1), size(launch.cluster, 2)};
  }
  if (launch.overlaps) {
    attributes.emplace_back(CUlaunchAttribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION})
        .value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{size(launch.grid, 0),
                              size(launch.grid, 1),
                              size(launch.grid, 2),
                              size(launch.block, 0),
                              size(launch.block, 1),
                              size(launch.block, 2),
                              static_cast<unsigned>(launch.shared_bytes),
                              stream(),
                              attributes.data(),
                              static_cast<unsigned>(attributes.size())};
  const CUresult result = driver().cuLaunchKernelEx(&config, static_cast<CUfunction>(bound.function->handle),
                                                    argument_pointers(launch).data(), nullptr);
  // Whether a group of multiprocessors can hold the cluster depends on the very chip, and on the kernel.
  if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE && volume(launch.cluster) > 1 &&
      bound.function->info.required_cluster_blocks == 0) {
    throw DeviceFault(fmt::format("{}: the device has no room for a cluster of {} such blocks", launch.kernel,
                                  volume(launch.cluster)),
                      Status::unsupported);
  }
  // A fault in an earlier kernel also shows here, so the message must not blame this one.
  if (result != CUDA_SUCCESS)
    check(result,
          launch.kernel.starts_with("isokern_") ? "on the GPU" : ("launching " + launch.kernel).c_str());
}

void CudaDevice::enqueue(const Sequence& sequence) {
  for (const BoundLaunch& bound : sequence) {
    const Launch& launch = bound.launch;
    if (launch.kind == Launch::Kind::kernel) {
      launch_kernel(bound);
    } else if (launch.kind == Launch::Kind::zero) {
      check(driver().cuMemsetD8Async(address_argument(launch, 0), 0, launch.bytes, stream()), "on the GPU");
    } else {
      check(driver().cuMemcpyDtoDAsync(address_argument(launch, 0), address_argument(launch, 1), launch.bytes,
                                       stream()),
            "on the GPU");
    }
  }
}

std::shared_ptr<void> CudaDevice::make_executable(CUgraph graph) {
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiate(&executable, graph, 0), "instantiating the graph");
  std::shared_ptr<void> owner = owned(executable, driver().cuGraphExecDestroy);
  check(driver().cuGraphUpload(executable, stream()), "uploading the graph");
  return owner;
}

Executable CudaDevice::instantiate(Sequence sequence) {
  Executable executable{std::move(sequence)};
  for (BoundLaunch& bound : executable.sequence) {
    LaunchRecord& record = executable.launches.emplace_back(record_launch(bound));
    if (!bound.function) continue;
    allow_large_launch(bound);
    encode_tensor_maps(bound.launch);
    record.occupancy = occupancy(static_cast<CUfunction>(bound.function->handle), volume(record.block),
                                 bound.launch.shared_bytes, device_);
  }
  executable.handle = make_executable(capture_graph([&] { enqueue(executable.sequence); }).get());
  return executable;
}

std::shared_ptr<CUgraph_st> CudaDevice::capture_graph(const std::function<void()>& queue_work) const {
  check(driver().cuStreamBeginCapture(stream(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL), "capturing the graph");
  queue_work();
  CUgraph captured = nullptr;
  check(driver().cuStreamEndCapture(stream(), &captured), "capturing the graph");
  return owned(captured, driver().cuGraphDestroy);
}

Executable CudaDevice::capture(const std::function<void()>& queue_work) {
  return adopt(address_of(capture_graph(queue_work)));
}

Executable CudaDevice::adopt(Address captured) {
  const auto graph = reinterpret_cast<CUgraph>(captured);
  std::vector<LaunchRecord> launches = record_nodes(graph, device_);
  return {{}, make_executable(graph), std::move(launches)};
}

void CudaDevice::launch(const Executable& executable) {
  ++graph_launches_;
  check(driver().cuGraphLaunch(static_cast<CUgraphExec>(executable.handle.get()), stream()), "on the GPU");
}

void CudaDevice::synchronize() { check(driver().cuStreamSynchronize(stream()), "on the GPU"); }

std::string CudaDevice::download(Address address, int64_t bytes) {
  std::string contents(bytes, '\0');
  if (bytes > 0) check(driver().cuMemcpyDtoHAsync(contents.data(), address, bytes, stream()), "on the GPU");
  synchronize();
  return contents;
}

void CudaDevice::upload(Address address, std::string_view bytes) {
  if (!bytes.empty())
    check(driver().cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream()), "on the GPU");
  synchronize();
}

}  // namespace isokern
