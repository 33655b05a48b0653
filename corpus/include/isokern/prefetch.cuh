#pragma once

namespace isokern {

/// Asks L2 for the line at an address. Unlike an early load, it holds no register while it waits.
__device__ inline void prefetch_line(const void* address) {
#ifndef ISOKERN_HOST
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace isokern
