#pragma once

#include "runner/devices/device.hpp"

namespace isokern {

/// Runs kernels on the CPU. `sms` is its nominal size, for plans and the audit. Under AddressSanitizer its
/// memory comes from the heap, where the sanitizer knows each buffer's bounds.
std::unique_ptr<Device> make_host_device(int index, int sms, bool heap_memory);

}  // namespace isokern
