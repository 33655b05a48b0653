#include "runner/workers/serve.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "runner/devices/cuda/cuda_device.hpp"
#include "runner/devices/host/host_device.hpp"
#include "runner/system/channel.hpp"
#include "runner/timing/cupti.hpp"
#include "runner/timing/lock.hpp"
#include "runner/workers/measure.hpp"

namespace isokern {
namespace {

using Send = std::function<void(const Reply&)>;

/// A device with the oracles and the timer loaded.
class Station {
 public:
  Station(const Setup& setup, Capture capture, Send send) : send_(std::move(send)) {
    if (!setup.on_host) uuid_ = list_gpus().at(setup.device_index).record.uuid;
    const auto lock = take_device(!setup.timing);
    CudaDevice* gpu = nullptr;
    if (setup.on_host) {
      device_ = make_host_device(setup.device_index, setup.sms, setup.sanitized);
    } else {
      if (setup.timing && setup.timing->timer == "cupti") start_cupti();
      auto opened = std::make_unique<CudaDevice>(setup.device_index);
      gpu = opened.get();
      device_ = std::move(opened);
    }
    tier0_ = device_->load(setup.tier0);
    if (setup.timing) {
      instruments_.emplace(*device_, setup.instruments);
      timer_ = gpu ? make_cuda_timer(*gpu, *instruments_, *setup.timing)
                   : make_host_timer(*device_, *setup.timing);
    }
    device_->synchronize();
    bench_.emplace(Bench{*device_,
                         tier0_,
                         !setup.sanitized,
                         timer_.get(),
                         setup.timing.value_or(TimerSettings{}),
                         {},
                         capture,
                         send_});
  }

  Reply answer(const WorkerRequest& request) {
    // Even an untimed job takes the lock: it would disturb another process's timing.
    const Job* job = std::get_if<Job>(&request);
    const auto lock = take_device(job && job->shares_device);
    if (!job) return take_readings(*device_, *instruments_, *timer_);
    Reply reply;
    try {
      reply = measure(*job, *bench_);
    } catch (const LocatedError& error) {
      reply = Refusal{error.what()};
    }
    if (bench_->capture) release_graphs(bench_->capture);
    device_->release_spare_memory();
    return reply;
  }

 private:
  std::optional<TimingLock> take_device(bool shared) {
    std::optional<TimingLock> lock;
    if (!uuid_.empty()) lock.emplace(uuid_, shared, [&] { send_(Progress{Progress::kWaitingForDevice}); });
    send_(Progress{});
    return lock;
  }

  Send send_;
  std::string uuid_;  ///< empty on the host, whose times are not worth a lock
  std::unique_ptr<Device> device_;
  Module tier0_;
  std::optional<Instruments> instruments_;
  std::unique_ptr<Timer> timer_;
  std::optional<Bench> bench_;
};

}  // namespace

void serve_worker(Capture capture) {
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  Channel parent = connect_to_parent();
  const Send send = [&](const Reply& reply) {
    std::fflush(stdout);  // What a host kernel has printed.
    parent.send(encode(reply));
  };
  std::optional<Station> station;
  try {
    while (const std::optional<std::string> bytes = parent.receive()) {
      const WorkerRequest request = decode_request(*bytes);
      if (const auto* setup = std::get_if<Setup>(&request)) {
        station.emplace(*setup, capture, send);
        send(Report{});
      } else {
        send(station.value().answer(request));
      }
    }
    return;
  } catch (const DeviceFault& fault) {
    send(Fault{{fault.status, fault.what()}});
  } catch (const std::exception& error) {
    send(Fault{{Status::crashed, error.what()}});
  }
  _exit(1);  // The device is in no state to be shut down.
}

}  // namespace isokern
