#pragma once

namespace isokern {

/// The bytes that the launch asked for with `shared=`.
template <typename T>
__device__ inline T* dynamic_shared() {
#ifdef ISOKERN_HOST
  return reinterpret_cast<T*>(isokern_host::dynamic_shared);
#else
  extern __shared__ __align__(16) unsigned char isokern_dynamic_shared[];
  return reinterpret_cast<T*>(isokern_dynamic_shared);
#endif
}

}  // namespace isokern
