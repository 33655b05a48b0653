#pragma once

#include "runner/compilers/binary.hpp"
#include "runner/system/archive.hpp"

// Cached binaries are in this form: a change here needs a new kFormat in cache.cpp.
namespace isokern {

ISOKERN_MEMBERS(Verdict, status, reason)
ISOKERN_MEMBERS(Parameter, kind, bytes)
ISOKERN_MEMBERS(Convention::Place, position, argument, offset_bytes, box, shape, strides, swizzle_bytes)
ISOKERN_MEMBERS(Convention::Slot, argument, bytes, places, scratch_bytes)
ISOKERN_MEMBERS(Convention, grid, block, cluster, shared_bytes, slots)
ISOKERN_MEMBERS(KernelInfo, name, parameters, registers, spill_bytes, static_shared_bytes, most_threads,
                required_threads, required_cluster_blocks)
ISOKERN_MEMBERS(Binary, image, ptx, kernels, convention)

}  // namespace isokern
