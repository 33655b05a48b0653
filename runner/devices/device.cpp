#include "runner/devices/device.hpp"

namespace isokern {

std::vector<BufferUse> buffers_of(const Launch& launch, const Plan& plan) {
  constexpr std::array kRoleNames{"input", "output", "scratch"};
  std::vector<BufferUse> uses;
  for (const Argument& argument : launch.arguments) {
    for (const Relocation& relocation : argument.relocations) {
      const Buffer& used = plan.buffers.at(relocation.buffer);
      uses.push_back({kRoleNames.at(static_cast<size_t>(used.role)), used.bytes});
    }
  }
  return uses;
}

Sequence bind_plan(const Plan& plan, const std::vector<const Module*>& modules,
                   const std::vector<Address>& addresses) {
  Sequence sequence;
  for (const Launch& launch : plan.launches) {
    BoundLaunch& bound =
        sequence.emplace_back(BoundLaunch{.launch = launch, .buffers = buffers_of(launch, plan)});
    if (launch.kind == Launch::Kind::kernel)
      bound.function = &modules.at(launch.program)->functions.at(launch.kernel);
    for (Argument& argument : bound.launch.arguments) {
      for (const Relocation& relocation : argument.relocations) {
        const Address address = addresses.at(relocation.buffer) + relocation.offset_bytes;
        std::memcpy(&argument.bytes.at(relocation.position), &address, sizeof address);
      }
    }
  }
  return sequence;
}

LaunchRecord record_launch(const Launch& launch, const KernelInfo* function,
                           const std::vector<BufferUse>& buffers) {
  if (!function) {
    const char* kind = launch.kind == Launch::Kind::zero ? "memset" : "copy";
    return {.kind = kind, .kernel = kind, .bytes = launch.bytes, .buffers = buffers};
  }
  const KernelInfo& kernel = *function;
  return {.kernel = launch.kernel,
          .grid = launch.grid,
          // cuTile is launched with a block of one, and the driver takes the real size from the cubin.
          .block = kernel.required_threads > volume(launch.block) ? Dim3{kernel.required_threads, 1, 1}
                                                                  : launch.block,
          .cluster = launch.cluster,
          .shared_bytes = kernel.static_shared_bytes + launch.shared_bytes,
          .registers = kernel.registers,
          .spill_bytes = kernel.spill_bytes,
          .buffers = buffers,
          .overlaps = launch.overlaps};
}

}  // namespace isokern
