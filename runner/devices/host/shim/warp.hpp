// Barriers, shuffles and votes.
#pragma once

namespace isokern_host {

inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

/// Takes the value of the lane at `position` in this lane's group of `width`, or its own if there is none.
template <typename T>
T shuffle(unsigned mask, T value, int position, int width) {
  static_assert(sizeof(T) <= 8);
  const int source = position >= 0 && position < width ? (lane() & -width) + position : lane();
  return bits_as<T>(runtime->exchange(mask, bits_as<unsigned long long>(value), source).value);
}

/// Folds the values of all the lanes that take part.
template <typename T, typename State, typename Fold>
State fold_lanes(unsigned mask, T value, State state, Fold fold) {
  const unsigned lanes = runtime->exchange(mask, 0, 0).lanes;
  for (int source = 0; source < 32; ++source) {
    if (lanes >> source & 1) state = fold(state, shuffle(mask, value, source, 32), source);
  }
  return state;
}

}  // namespace isokern_host

inline void __syncthreads() { isokern_host::runtime->barrier(false); }
inline int __syncthreads_count(int vote) { return isokern_host::runtime->barrier(vote != 0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { isokern_host::runtime->exchange(mask, 0, 0); }
inline void __nanosleep(unsigned) { isokern_host::runtime->yield(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return isokern_host::runtime->exchange(mask, vote != 0, 0).ballot;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return isokern_host::shuffle(mask, value, source & (width - 1), width);
}
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return isokern_host::shuffle(mask, value, isokern_host::lane() % width - int(delta), width);
}
template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return isokern_host::shuffle(mask, value, isokern_host::lane() % width + int(delta), width);
}
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
  // A lane may read from an earlier group, but not from a later one.
  const int source = isokern_host::lane() ^ flipped;
  return isokern_host::shuffle(mask, value, source < (isokern_host::lane() & -width) + width ? source : -1,
                               32);
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
  return isokern_host::fold_lanes(mask, value, 0u, [=](unsigned same, T other, int lane) {
    return same | unsigned(other == value) << lane;
  });
}
template <typename T>
T __reduce_add_sync(unsigned mask, T value) {
  return isokern_host::fold_lanes(mask, value, T{}, [](T sum, T other, int) { return sum + other; });
}
template <typename T>
T __reduce_min_sync(unsigned mask, T value) {
  return isokern_host::fold_lanes(mask, value, value,
                                  [](T least, T other, int) { return min(least, other); });
}
template <typename T>
T __reduce_max_sync(unsigned mask, T value) {
  return isokern_host::fold_lanes(mask, value, value, [](T most, T other, int) { return max(most, other); });
}
