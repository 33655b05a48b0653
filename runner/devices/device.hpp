#pragma once

#include <functional>
#include <memory>

#include "corpus/support/error.hpp"
#include "runner/compilers/binary.hpp"
#include "runner/devices/timer_settings.hpp"
#include "runner/store/records.hpp"

namespace isokern {

using Address = uint64_t;

/// Device memory, which is freed with its last owner.
using Memory = std::shared_ptr<void>;

inline Address address_of(const Memory& memory) { return reinterpret_cast<Address>(memory.get()); }

/// The device refused or failed to run something. Its state is then unknown, so the worker is replaced.
class DeviceFault : public Error {
 public:
  explicit DeviceFault(const std::string& reason, Status as = Status::crashed) : Error(reason), status(as) {}
  Status status;
};

class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(int64_t bytes)
      : Error(fmt::format("out of memory: the device cannot give {} more bytes", bytes)) {}
};

struct DeviceInfo {
  DeviceRecord record;
  int64_t l2_bytes = 0;
  /// The most that a block may ask for. 0 on the host, which poisons shared memory by itself.
  int64_t shared_bytes = 0;
  int cluster_blocks = 1;  ///< of a GPU's largest cluster
  int index = 0;           ///< among those of its kind

  Target target() const {
    Target target{record.arch, record.sms};
    if (shared_bytes > 0) target.limits = {shared_bytes, cluster_blocks};
    return target;
  }
};

/// A loaded kernel.
struct Function {
  void* handle = nullptr;
  KernelInfo info;
};

/// A loaded Binary.
struct Module {
  std::shared_ptr<void> owner;
  std::map<std::string, Function> functions;
};

/// A launch whose arguments hold real addresses.
struct BoundLaunch {
  Launch launch;
  const Function* function = nullptr;
  std::vector<BufferUse> buffers;
};

using Sequence = std::vector<BoundLaunch>;

/// `modules` has one entry for each of the plan's programs, and `addresses` one for each of its buffers.
Sequence bind_plan(const Plan& plan, const std::vector<const Module*>& modules,
                   const std::vector<Address>& addresses);

/// A series, ready to run as one unit.
struct Executable {
  Sequence sequence;
  std::shared_ptr<void> handle;  ///< the device's own form of it, if it has one
  std::vector<LaunchRecord> launches;
};

/// Does a series' work on the CPU. Returns null, or why it could not.
using HostWork = const char* (*)();

class Instruments;
class Timer;

/// Work is queued in order, and may still be running when a call returns.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  /// Aligned to 256 bytes.
  virtual Memory allocate(int64_t bytes) = 0;
  /// For a point's inputs and outputs. While they are small they get the same place, whatever ran before.
  virtual Memory allocate_in_place(int64_t bytes) { return allocate(bytes); }
  /// Between jobs: gives back what another process might need.
  virtual void release_spare_memory() = 0;
  virtual Module load(const Binary& binary) = 0;

  virtual void enqueue(const Sequence& sequence) = 0;
  virtual Executable instantiate(Sequence sequence) = 0;
  virtual void launch(const Executable& executable) = 0;
  virtual std::unique_ptr<Timer> make_timer(const Instruments& instruments,
                                            const TimerSettings& settings) = 0;

  // For libraries, which queue their own work. A device that runs no PTX has no queue, and throws.
  /// The queue, as a library knows it.
  virtual void* queue() const = 0;
  /// What the function queues, without running it.
  virtual Executable capture(const std::function<void()>& queue_work) = 0;
  /// Takes work that a library has captured and still owns: a GPU's graph, or on the host a HostWork.
  virtual Executable adopt(Address captured) = 0;

  /// Waits for the queue, and so is where a fault shows.
  virtual void synchronize() = 0;
  /// Also waits for the queue.
  virtual std::string download(Address address, int64_t bytes) = 0;
  virtual void upload(Address address, std::string_view bytes) = 0;
};

std::vector<BufferUse> buffers_of(const Launch& launch, const Plan& plan);

/// The row that the audit reads, the same on every device. A memset or a copy has no `function`.
LaunchRecord record_launch(const Launch& launch, const KernelInfo* function,
                           const std::vector<BufferUse>& buffers);

inline LaunchRecord record_launch(const BoundLaunch& bound) {
  return record_launch(bound.launch, bound.function ? &bound.function->info : nullptr, bound.buffers);
}

}  // namespace isokern
