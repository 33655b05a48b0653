#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "runner/devices/device.hpp"

namespace isokern {

/// Between inaccessible pages, so that a write far out of bounds faults rather than harming another port.
/// Null if there is no room.
inline Memory map_pages(int64_t bytes) {
  constexpr int64_t kMoatBytes = 1 << 20;
  const int64_t usable = round_up(bytes, sysconf(_SC_PAGESIZE));
  const int64_t total = usable + 2 * kMoatBytes;
  void* const base = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  Memory memory(static_cast<char*>(base) + kMoatBytes, [base, total](void*) { munmap(base, total); });
  return mprotect(memory.get(), usable, PROT_READ | PROT_WRITE) == 0 ? memory : nullptr;
}

}  // namespace isokern
