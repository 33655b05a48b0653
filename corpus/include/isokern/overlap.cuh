// For `launch(..., overlap=True)`: a kernel's blocks start while the kernel before it drains, which hides the
// gap between two launches. Without that word, or before Hopper, both functions do nothing.
#pragma once

namespace isokern {

/// The next launch may start once every block of this one has called it, or ended.
__device__ inline void let_next_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Until the launch before has ended and its writes can be seen. Call it before touching anything that an
/// earlier launch writes or still reads.
__device__ inline void wait_for_previous() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace isokern
