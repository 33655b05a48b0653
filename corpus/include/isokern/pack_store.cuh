#pragma once
#include "pack.cuh"

namespace isokern {

template <int WIDTH, typename T, typename Value>
__device__ inline void store_global(T* to, Value value) {
  store_pack<WIDTH>(to, value);
}

}  // namespace isokern
