#include "runner/devices/host/host_device.hpp"

#include <unistd.h>

#include "runner/devices/arguments.hpp"
#include "runner/devices/host/host_timer.hpp"
#include "runner/devices/host/pages.hpp"
#include "runner/devices/host/scheduler.hpp"
#include "runner/system/library.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

Memory from_heap(int64_t bytes) {
  void* pointer = nullptr;
  return posix_memalign(&pointer, 256, bytes) == 0 ? Memory(pointer, std::free) : nullptr;
}

/// The loader knows a library by its path, so the file stays open, and its number taken, while it is loaded.
struct LoadedLibrary {
  explicit LoadedLibrary(const std::string& image)
      : file(memory_file(image)), library(fmt::format("/proc/self/fd/{}", file.get())) {}

  Descriptor file;
  Library library;
};

void run_sequence(const Sequence& sequence, std::mt19937* chance) {
  for (const BoundLaunch& bound : sequence) {
    const Launch& launch = bound.launch;
    const auto pointer = [&](size_t position) {
      return reinterpret_cast<void*>(address_argument(launch, position));
    };
    if (launch.kind == Launch::Kind::zero) std::memset(pointer(0), 0, launch.bytes);
    if (launch.kind == Launch::Kind::copy) std::memmove(pointer(0), pointer(1), launch.bytes);
    if (bound.function)
      run_grid(*static_cast<const isokern_host::Kernel*>(bound.function->handle), launch, chance);
  }
}

class HostDevice : public Device {
 public:
  HostDevice(int index, int sms, bool heap_memory)
      : info_{.record = {.name = "host", .uuid = fmt::format("host-{}", index), .arch = "host", .sms = sms},
              .index = index},
        heap_memory_(heap_memory) {}

  const DeviceInfo& info() const override { return info_; }

  Memory allocate(int64_t bytes) override {
    // Linux would grant more, and then kill some process when it is touched.
    const int64_t budget = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
    const int64_t size = std::max<int64_t>(bytes, 1);
    Memory memory = size > budget - *in_use_ ? nullptr : heap_memory_ ? from_heap(size) : map_pages(size);
    if (!memory) throw OutOfMemory(bytes);
    *in_use_ += size;
    return {memory.get(), [memory, size, in_use = in_use_](void*) { *in_use -= size; }};
  }

  void release_spare_memory() override {}

  Module load(const Binary& binary) override {
    const auto loaded = std::make_shared<LoadedLibrary>(binary.image);
    Module module{loaded};
    for (const KernelInfo& kernel : binary.kernels) {
      Function& function = module.functions[kernel.name] = {nullptr, kernel};
      loaded->library.find(function.handle, "isokern_host_" + kernel.name);
    }
    return module;
  }

  void enqueue(const Sequence& sequence) override { run_sequence(sequence, nullptr); }

  Executable instantiate(Sequence sequence) override {
    Executable executable{std::move(sequence)};
    for (const BoundLaunch& bound : executable.sequence) executable.launches.push_back(record_launch(bound));
    return executable;
  }

  /// A port's warps take their turns in another order each time.
  void launch(const Executable& executable) override {
    if (!executable.handle) return run_sequence(executable.sequence, &chance_);
    if (const char* reason = (*static_cast<const HostWork*>(executable.handle.get()))())
      throw DeviceFault(reason);
  }

  std::unique_ptr<Timer> make_timer(const Instruments& /*instruments*/,
                                    const TimerSettings& settings) override {
    return std::make_unique<HostTimer>(*this, settings.timer == "events");
  }

  void* queue() const override { fail(kOnlyOnGpu); }
  Executable capture(const std::function<void()>& /*queue_work*/) override { fail(kOnlyOnGpu); }
  Executable adopt(Address captured) override {
    return {.handle = std::make_shared<HostWork>(reinterpret_cast<HostWork>(captured))};
  }

  void synchronize() override {}
  std::string download(Address address, int64_t bytes) override {
    return {reinterpret_cast<const char*>(address), static_cast<size_t>(bytes)};
  }
  void upload(Address address, std::string_view bytes) override {
    std::ranges::copy(bytes, reinterpret_cast<char*>(address));
  }

 private:
  DeviceInfo info_;
  bool heap_memory_;
  std::mt19937 chance_;  // With its default seed, so that a command finds the same again.
  std::shared_ptr<int64_t> in_use_ = std::make_shared<int64_t>(0);
};

}  // namespace

std::unique_ptr<Device> make_host_device(int index, int sms, bool heap_memory) {
  return std::make_unique<HostDevice>(index, sms, heap_memory);
}

}  // namespace isokern
