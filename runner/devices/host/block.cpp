#include "runner/devices/host/block.hpp"

#include <bit>

#include "runner/devices/host/pages.hpp"

namespace isokern {
namespace {

using isokern_host::Exchange;
namespace context = boost::context;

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

}  // namespace

void Block::start(const isokern_host::Kernel& kernel, void** arguments, const isokern_host::Runtime& place,
                  ClusterBarrier& cluster) {
  kernel_ = &kernel;
  arguments_ = arguments;
  runtime_ = place;
  cluster_ = &cluster;
  const isokern_host::Index size = place.block_size;
  count_ = static_cast<int>(size.x * size.y * size.z);
  started_ = finished_ = 0;
  for (int t = 0; t < count_; ++t) {
    threads_.at(t).index = {t % size.x, t / size.x % size.y, t / size.x / size.y};
    threads_.at(t).awaited_phase = 0;
  }
  for (int first = 0; first < count_; first += kWarpSize) {
    warps_.at(first / kWarpSize) = {count_ - first >= kWarpSize ? ~0U : (1U << (count_ - first)) - 1, 0};
  }
}

bool Block::can_run() {
  std::erase_if(at_cluster_barrier_, [&](int thread) {
    const bool passes = threads_[thread].awaited_phase <= cluster_->phase();
    if (passes) ready_.push_back(thread);
    return passes;
  });
  return started_ < count_ || !ready_.empty();
}

void Block::run() {
  while (started_ < count_) resume(idle_fiber());
  while (!ready_.empty()) {
    enter(ready_.front());
    ready_.pop_front();
    resume(std::move(threads_[current_].fiber));
  }
}

std::string Block::describe_waiting() const {
  const size_t in_warp = count_ - finished_ - at_barrier_.size() - at_cluster_barrier_.size();
  return fmt::format(
      "block ({}, {}, {}): {} wait at __syncthreads(){} and {} in a warp operation", runtime_.block.x,
      runtime_.block.y, runtime_.block.z, counted(at_barrier_.size(), "thread"),
      at_cluster_barrier_.empty() ? "" : fmt::format(", {} for the cluster", at_cluster_barrier_.size()),
      in_warp);
}

void Block::enter(int thread) {
  current_ = thread;
  runtime_.thread = threads_[thread].index;
}

void Block::resume(context::fiber fiber) {
  context::fiber back = std::move(fiber).resume();
  if (current_ < 0) {
    idle_.push_back(std::move(back));
  } else {
    threads_[current_].fiber = std::move(back);
  }
}

void Block::suspend() { scheduler_ = std::move(scheduler_).resume(); }

context::fiber Block::idle_fiber() {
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

void Block::run_next_thread() {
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
  cluster_->leave(threads_[current_].awaited_phase);
}

int Block::barrier(bool vote) {
  votes_ += vote ? 1 : 0;
  at_barrier_.push_back(current_);
  open_barrier_if_complete();
  suspend();
  return static_cast<int>(threads_[current_].answer.value);
}

void Block::open_barrier_if_complete() {
  if (at_barrier_.empty() || std::cmp_less(at_barrier_.size(), count_ - finished_)) return;
  for (const int thread : at_barrier_) {
    threads_[thread].answer.value = votes_;
    ready_.push_back(thread);
  }
  at_barrier_.clear();
  votes_ = 0;
}

Exchange Block::exchange(unsigned mask, unsigned long long value, int source_lane) {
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

void Block::meet_if_complete(int warp_index, int lane) {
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

void Block::yield() {
  ready_.push_back(current_);
  suspend();
}

void Block::cluster_arrive() {
  int& awaited = threads_[current_].awaited_phase;
  awaited = cluster_->arrive(awaited);
}

void Block::cluster_wait() {
  at_cluster_barrier_.push_back(current_);
  suspend();
}

}  // namespace isokern
