#pragma once

#include "runner/devices/cuda/driver.hpp"
#include "runner/devices/device.hpp"

namespace isokern {

/// The GPUs that this process can see, in CUDA's order. Throws as driver() does.
std::vector<DeviceInfo> list_gpus();

/// One stream on a GPU's primary context, which PyTorch shares when it is in the same process.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(int ordinal);

  const DeviceInfo& info() const override { return info_; }
  Memory allocate(int64_t bytes) override;
  Memory allocate_in_place(int64_t bytes) override;
  void release_spare_memory() override;
  Module load(const Binary& binary) override;
  void enqueue(const Sequence& sequence) override;
  Executable instantiate(Sequence sequence) override;
  void launch(const Executable& executable) override;
  /// For the timer "cupti", start_cupti() must have been called.
  std::unique_ptr<Timer> make_timer(const Instruments& instruments, const TimerSettings& settings) override;
  void* queue() const override { return stream(); }
  Executable capture(const std::function<void()>& queue_work) override;
  Executable adopt(Address captured) override;
  void synchronize() override;
  std::string download(Address address, int64_t bytes) override;
  void upload(Address address, std::string_view bytes) override;

  CUstream stream() const { return stream_.get(); }
  uint64_t graph_launches() const { return graph_launches_; }

 private:
  void launch_kernel(const BoundLaunch& bound);
  std::shared_ptr<CUgraph_st> capture_graph(const std::function<void()>& queue_work) const;
  std::shared_ptr<void> make_executable(CUgraph graph);

  CUdevice device_ = 0;
  DeviceInfo info_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  Memory arena_;  ///< shared with every piece of it
  int64_t arena_used_bytes_ = 0;
  uint64_t graph_launches_ = 0;
};

}  // namespace isokern
