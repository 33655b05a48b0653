#include "runner/devices/host/scheduler.hpp"

#include <bit>
#include <boost/context/fiber.hpp>
#include <deque>

#include "runner/devices/arguments.hpp"
#include "runner/devices/host/pages.hpp"

namespace isokern {
namespace {

using isokern_host::Exchange;
using isokern_host::Index;
namespace context = boost::context;

constexpr int kWarpSize = 32;
constexpr int kMostThreads = 1024;

Index index_of(const Dim3& dims) {
  return {static_cast<unsigned>(dims[0]), static_cast<unsigned>(dims[1]), static_cast<unsigned>(dims[2])};
}

/// Boost's own guarded stacks use static thread-local storage, which a library that Python loads cannot have.
struct GuardedStack {
  static constexpr size_t kBytes = 1 << 20;  // A GPU thread may have 512 KB of local memory.
  Memory memory = map_pages(kBytes);

  context::stack_context allocate() const {
    if (!memory) throw OutOfMemory(kBytes);
    return {kBytes, static_cast<char*>(memory.get()) + kBytes};
  }
  void deallocate(context::stack_context& /*stack*/) { memory.reset(); }
};

/// Runs the threads of one block. A fiber runs thread after thread until one has to wait, and only then is
/// another taken, so a kernel without barriers costs no switches.
class Scheduler {
 public:
  /// Never destroyed: after a deadlock its fibers stand in the middle of a kernel, and cannot be unwound.
  static Scheduler& instance() {
    static auto* const kScheduler = new Scheduler;
    return *kScheduler;
  }

  void run(const isokern_host::Kernel& kernel, const Launch& launch) {
    constexpr int kPoisonByte = 0xFF;
    std::vector<void*> arguments = argument_pointers(launch);
    kernel_ = &kernel;
    arguments_ = arguments.data();
    const Index size = runtime_.block_size = index_of(launch.block);
    const Index grid = runtime_.grid_size = index_of(launch.grid);
    count_ = static_cast<int>(volume(launch.block));
    for (int t = 0; t < count_; ++t)
      threads_.at(t).index = {t % size.x, t / size.x % size.y, t / size.x / size.y};
    Index& block = runtime_.block;
    for (block.z = 0; block.z < grid.z; ++block.z) {
      for (block.y = 0; block.y < grid.y; ++block.y) {
        for (block.x = 0; block.x < grid.x; ++block.x) {
          std::memset(kernel.dynamic_shared, kPoisonByte, launch.shared_bytes);
          run_block(launch.kernel);
        }
      }
    }
  }

 private:
  struct Thread {
    Index index;
    context::fiber fiber;  ///< while it waits
    unsigned mask;
    unsigned long long value;
    int source_lane;
    Exchange answer;
  };

  struct Warp {
    unsigned alive;
    unsigned waiting;
  };

  void run_block(const std::string& name) {
    started_ = finished_ = 0;
    for (int first = 0; first < count_; first += kWarpSize) {
      warps_.at(first / kWarpSize) = {count_ - first >= kWarpSize ? ~0U : (1U << (count_ - first)) - 1, 0};
    }
    while (finished_ < count_) {
      if (started_ < count_) {
        resume(idle_fiber());
      } else if (!ready_.empty()) {
        enter(ready_.front());
        ready_.pop_front();
        resume(std::move(threads_[current_].fiber));
      } else {
        const int at_barrier = static_cast<int>(at_barrier_.size());
        throw DeviceFault(
            fmt::format(
                "deadlock in {}, block ({}, {}, {}): {} wait at __syncthreads() and {} in a warp operation",
                name, runtime_.block.x, runtime_.block.y, runtime_.block.z, counted(at_barrier, "thread"),
                count_ - finished_ - at_barrier),
            Status::timeout);
      }
    }
  }

  void enter(int thread) {
    current_ = thread;
    runtime_.thread = threads_[thread].index;
  }

  void resume(context::fiber fiber) {
    context::fiber back = std::move(fiber).resume();
    if (current_ < 0) {
      idle_.push_back(std::move(back));
    } else {
      threads_[current_].fiber = std::move(back);
    }
  }

  void suspend() { scheduler_ = std::move(scheduler_).resume(); }

  context::fiber idle_fiber() {
    if (!idle_.empty()) {
      context::fiber fiber = std::move(idle_.back());
      idle_.pop_back();
      return fiber;
    }
    return {std::allocator_arg, GuardedStack(), [this](context::fiber&& caller) -> context::fiber {
              scheduler_ = std::move(caller);
              while (true) {
                while (started_ < count_) run_next_thread();
                current_ = -1;
                suspend();
              }
            }};
  }

  void run_next_thread() {
    enter(started_++);
    kernel_->run(&runtime_, arguments_);
    // As on a GPU, nobody waits for a thread that has ended.
    ++finished_;
    Warp& warp = warps_[current_ / kWarpSize];
    warp.alive &= ~(1U << current_ % kWarpSize);
    for (unsigned lanes = warp.waiting; lanes != 0; lanes &= (lanes - 1) & warp.waiting) {
      meet_if_complete(current_ / kWarpSize, std::countr_zero(lanes));
    }
    open_barrier_if_complete();
  }

  int barrier(bool vote) {
    votes_ += vote ? 1 : 0;
    at_barrier_.push_back(current_);
    open_barrier_if_complete();
    suspend();
    return static_cast<int>(threads_[current_].answer.value);
  }

  void open_barrier_if_complete() {
    if (at_barrier_.empty() || std::cmp_less(at_barrier_.size(), count_ - finished_)) return;
    for (const int thread : at_barrier_) {
      threads_[thread].answer.value = votes_;
      ready_.push_back(thread);
    }
    at_barrier_.clear();
    votes_ = 0;
  }

  Exchange exchange(unsigned mask, unsigned long long value, int source_lane) {
    Thread& thread = threads_[current_];
    const unsigned own = 1U << current_ % kWarpSize;
    thread.mask = mask | own;
    thread.value = value;
    thread.source_lane = source_lane;
    warps_[current_ / kWarpSize].waiting |= own;
    meet_if_complete(current_ / kWarpSize, current_ % kWarpSize);
    suspend();
    return thread.answer;
  }

  /// Answers the lanes that this one waits with, if all have come.
  void meet_if_complete(int warp_index, int lane) {
    Warp& warp = warps_[warp_index];
    Thread* const lanes = &threads_[warp_index * kWarpSize];
    const unsigned party = lanes[lane].mask & warp.alive;
    if ((warp.waiting & party) != party) return;
    unsigned ballot = 0;
    for (unsigned rest = party; rest != 0; rest &= rest - 1) {
      const Thread& member = lanes[std::countr_zero(rest)];
      if ((member.mask & warp.alive) != party) return;  // It waits in another operation, for other lanes.
      if (member.value != 0) ballot |= rest & -rest;
    }
    for (unsigned rest = party; rest != 0; rest &= rest - 1) {
      Thread& member = lanes[std::countr_zero(rest)];
      // What a lane that takes no part would give is undefined on a GPU, so here it is poison.
      const bool present = (party >> member.source_lane & 1) != 0;
      member.answer = {present ? lanes[member.source_lane].value : ~0ULL, party, ballot};
      ready_.push_back(warp_index * kWarpSize + std::countr_zero(rest));
    }
    warp.waiting &= ~party;
  }

  void yield() {
    ready_.push_back(current_);
    suspend();
  }

  isokern_host::Runtime runtime_{
      .barrier = [](bool vote) { return instance().barrier(vote); },
      .exchange = [](unsigned mask, unsigned long long value,
                     int source) { return instance().exchange(mask, value, source); },
      .yield = [] { instance().yield(); }};
  const isokern_host::Kernel* kernel_ = nullptr;
  void** arguments_ = nullptr;

  std::array<Thread, kMostThreads> threads_{};
  std::array<Warp, kMostThreads / kWarpSize> warps_{};
  int count_ = 0;
  int started_ = 0;
  int finished_ = 0;
  int current_ = -1;
  int votes_ = 0;
  std::vector<int> at_barrier_;
  std::deque<int> ready_;
  std::vector<context::fiber> idle_;
  context::fiber scheduler_;
};

}  // namespace

void run_grid(const isokern_host::Kernel& kernel, const Launch& launch) {
  Scheduler::instance().run(kernel, launch);
}

}  // namespace isokern
