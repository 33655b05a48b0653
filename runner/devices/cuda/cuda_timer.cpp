#include <atomic>

#include "corpus/support/estimators.hpp"
#include "oracles/kernels/launch.hpp"
#include "runner/devices/cuda/cuda_device.hpp"
#include "runner/devices/cuda/cupti.hpp"
#include "runner/devices/cuda/nvml.hpp"

namespace isokern {
namespace {

using Event = std::shared_ptr<CUevent_st>;

Event make_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
  return owned(event, driver().cuEventDestroy);
}

/// A counter in the host's memory that the GPU can read.
std::shared_ptr<std::atomic<int64_t>> make_shared_counter() {
  void* memory = nullptr;
  check(driver().cuMemHostAlloc(&memory, sizeof(int64_t), CU_MEMHOSTALLOC_DEVICEMAP),
        "allocating pinned memory");
  return {new (memory) std::atomic<int64_t>(0), driver().cuMemFreeHost};
}

class CudaTimer : public Timer {
 public:
  CudaTimer(CudaDevice& device, const Instruments& instruments, const TimerSettings& settings)
      : device_(device), instruments_(instruments), uses_cupti_(settings.timer == "cupti") {
    constexpr int64_t kControlBytes = 16 << 20;
    // A load can ask L2 to keep its line, which then outlives ordinary reads. So this context sets no room
    // aside for such lines (a GPU that cannot keep any refuses the call), and since L2 keeps some even then,
    // the flush starts by taking their places with lines of its own, which it lets go again.
    driver().cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0);
    const int64_t flush_bytes = 2 * device.info().l2_bytes;
    flush_data_ = instruments.zeros(flush_bytes);
    const Address flushed = address_of(flush_data_);
    flush_ = instruments.streaming("isokern_read", flushed, flush_bytes / 4);
    flush_[0].launch.arguments.push_back(make_argument(ArgumentKind::integer, int64_t{1}));
    flush_.push_back(instruments.streaming("isokern_demote", flushed, flush_bytes / 4)[0]);
    flush_.push_back(instruments.streaming("isokern_flush", flushed, flush_bytes)[0]);
    control_data_ = instruments.zeros(kControlBytes);
    control_ = device.instantiate(
        instruments.streaming("isokern_control", address_of(control_data_), kControlBytes));
    for (int i = 0; i < kLongestBatch; ++i) events_.emplace_back(make_event(), make_event());
  }

  Times time(const Batch& batch) override {
    device_.synchronize();
    // Graphs that ran untimed, for the gate, have left records too.
    if (uses_cupti_ && device_.graph_launches() != launches_collected_) collect_graph_activities();
    std::vector<float> spans_us = run_between_events(batch);
    launches_collected_ = device_.graph_launches();
    Times times = uses_cupti_ ? read_activities(collect_graph_activities(), batch.executable.launches,
                                                batch.after.size())
                              : Times{};
    times.samples.span_us = std::move(spans_us);
    return times;
  }

  const Sequence& flush() const override { return flush_; }

  std::optional<double> time_control() override {
    constexpr size_t kSamples = 9;
    return median(time({control_, {&flush_}, std::vector<const Sequence*>(kSamples)}).best());
  }

  std::vector<Flag> disturbances() override {
    std::vector<Flag> flags;
    const GpuHealth health = read_gpu_health(device_.info().record.uuid);
    if (!health.throttling.empty()) {
      flags.push_back(
          {"throttled", fmt::format("{} held the clock at {} MHz", health.throttling, health.sm_clock_mhz)});
    }
    // Another process with an idle context, such as a sweep that waits for the lock, does no harm.
    if (health.may_be_shared()) {
      if (const double pause_us = longest_pause_us(health); pause_us > 100) {
        flags.push_back(
            {"shared_gpu", fmt::format("another process took the GPU for {:.0f} µs at a time", pause_us)});
      }
    }
    return flags;
  }

  bool is_clearly_slower(double us, double than_us) const override { return us > 1.25 * than_us + 2; }
  bool feels_placement(double us) const override { return us < 20; }

 private:
  std::vector<float> run_between_events(const Batch& batch) {
    driver().cuCtxResetPersistingL2Cache();  // A GPU that cannot keep lines has none to reset.
    constexpr int64_t kLongestHoldNs = 10'000'000;
    const int64_t ticket = *released_ + 1;
    device_.enqueue(instruments_.single(
        "isokern_hold", {reinterpret_cast<int64_t>(released_.get()), ticket, kLongestHoldNs}));
    for (size_t i = 0; i < batch.after.size(); ++i) {
      for (const Sequence* before : batch.before) device_.enqueue(*before);
      check(driver().cuEventRecord(events_.at(i).first.get(), device_.stream()), "on the GPU");
      device_.launch(batch.executable);
      check(driver().cuEventRecord(events_[i].second.get(), device_.stream()), "on the GPU");
      if (batch.after[i]) device_.enqueue(*batch.after[i]);
    }
    *released_ = ticket;
    device_.synchronize();
    std::vector<float> spans_us;
    for (size_t i = 0; i < batch.after.size(); ++i) {
      float milliseconds = 0;
      check(driver().cuEventElapsedTime(&milliseconds, events_[i].first.get(), events_[i].second.get()),
            "reading an event");
      spans_us.push_back(1000 * milliseconds);
    }
    return spans_us;
  }

  double longest_pause_us(const GpuHealth& health) {
    constexpr int64_t kLongerThanATimeSliceNs = 4'000'000;
    // A desktop takes the GPU only once for each frame, of which there are 60 a second.
    constexpr int64_t kLongerThanAFrameNs = 20'000'000;
    const int64_t watch_ns = health.graphics_processes > 0 ? kLongerThanAFrameNs : kLongerThanATimeSliceNs;
    const Memory answer = device_.allocate(sizeof(int64_t));
    device_.enqueue(
        instruments_.single("isokern_watch", {static_cast<int64_t>(address_of(answer)), watch_ns}));
    return 1e-3 *
           static_cast<double>(unpack<int64_t>(device_.download(address_of(answer), sizeof(int64_t))).at(0));
  }

  CudaDevice& device_;
  const Instruments& instruments_;
  bool uses_cupti_;
  uint64_t launches_collected_ = 0;
  Memory flush_data_;
  Sequence flush_;
  Memory control_data_;
  Executable control_;
  std::vector<std::pair<Event, Event>> events_;
  std::shared_ptr<std::atomic<int64_t>> released_ = make_shared_counter();
};

}  // namespace

std::unique_ptr<Timer> CudaDevice::make_timer(const Instruments& instruments, const TimerSettings& settings) {
  return std::make_unique<CudaTimer>(*this, instruments, settings);
}

}  // namespace isokern
