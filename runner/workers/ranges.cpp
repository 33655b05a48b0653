#include "runner/workers/ranges.hpp"

#include <nvtx3/nvToolsExt.h>

namespace isokern {

ProfilerRange::ProfilerRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace isokern
