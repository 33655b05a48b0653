#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace isokern {

/// Calls `work(index, lane)` for each index in turn, on `lanes` threads. The first lanes start with one index
/// each. After an exception no more are begun, and it is thrown here once the others have ended.
template <typename Work>
void for_each_in_lanes(size_t count, size_t lanes, Work work) {
  std::atomic<size_t> next = lanes;
  std::vector<std::future<void>> running;
  for (size_t lane = 0; lane < lanes; ++lane) {
    running.push_back(std::async(std::launch::async, [&, lane] {
      try {
        for (size_t index = lane; index < count; index = next++) work(index, lane);
      } catch (...) {
        next = count;
        throw;
      }
    }));
  }
  for (std::future<void>& lane : running) lane.get();
}

}  // namespace isokern
