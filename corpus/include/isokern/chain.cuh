// For a chain of launches with `overlap=True`, each of which starts before its input is written.
#pragma once
#include "overlap.cuh"
#include "pack.cuh"

namespace isokern {

/// For what an earlier launch wrote. load_reused() promises that the data never changes, which would let the
/// compiler move the load above wait_for_previous().
template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> load_written(const T* from) {
  return detail::load_words<Pack<T, WIDTH>, detail::Caching::plain>(from);
}

}  // namespace isokern
