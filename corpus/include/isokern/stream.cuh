// Pointwise kernels. A thread loads all its packs, then computes and stores them:
//
//   using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;  // grid = cdiv(COUNT, BLOCK * PACKS * WIDTH)
//   Own::store(y, [](float v, float b) { return v + b; }, Own::load(x), Own::load_row<N>(bias));
//
// One pack a thread is best for long streams, where more bytes in flight only lower the rate. More pay where
// they let a short stream's blocks all run at once, or where a thread has work to share among them.
#pragma once
#include "ragged.cuh"

namespace isokern {

namespace detail {
template <bool NARROW>
struct IndexOf {
  using Type = unsigned;
};
template <>
struct IndexOf<false> {
  using Type = unsigned long long;
};
}  // namespace detail

/// A thread's part of COUNT elements: PACKS packs of WIDTH. Neighbouring threads hold neighbouring packs.
/// The last pack of all may be short. BYTES is all that the kernel moves, as load_streamed() takes it.
/// Each TEAM threads of the grid take a run of the stream, so a thread's packs lie TEAM apart.
template <long long COUNT, int BLOCK, int PACKS, int WIDTH, long long BYTES = 0, int TEAM = BLOCK>
struct Stream {
  using Index = typename detail::IndexOf<(COUNT <= 1ll << 31)>::Type;

  /// The thread's elements of one tensor: `share[k][i]` is element i of pack k, as a float.
  template <typename T>
  struct Share {
    Pack<T, WIDTH> packs[PACKS];
    __device__ const Pack<T, WIDTH>& operator[](int k) const { return packs[k]; }
  };

  /// Calls `visit(k, at)` for each pack that exists, with `at` the index of its first element.
  template <typename Visit>
  __device__ static void each(Visit visit) {
    const Index thread = Index(blockIdx.x) * BLOCK + threadIdx.x;
    const Index team = TEAM == BLOCK ? blockIdx.x : thread / TEAM;
    const Index member = TEAM == BLOCK ? threadIdx.x : thread % TEAM;
    const Index first = (team * (PACKS * TEAM) + member) * WIDTH;
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const Index at = first + k * TEAM * WIDTH;
      if ((TEAM == BLOCK && COUNT % (BLOCK * PACKS * WIDTH) == 0) || at < COUNT) visit(k, at);
    }
  }

  /// The packs that start at `from[place(at)]`, each read once.
  template <typename T, typename Place>
  __device__ static Share<T> load(const T* from, Place place) {
    static_assert(COUNT % WIDTH == 0, "only a plain load knows where a short pack ends");
    Share<T> share;
    each([&](int k, Index at) { share.packs[k] = load_streamed<WIDTH, BYTES>(from + place(at)); });
    return share;
  }

  template <typename T>
  __device__ static Share<T> load(const T* from) {
    Share<T> share;
    each([&](int k, Index at) { share.packs[k] = load_at(from, at); });
    return share;
  }

  template <typename T>
  __device__ static Pack<T, WIDTH> load_at(const T* from, Index at) {
    return load_up_to_end<WIDTH, COUNT, BYTES>(from, at);
  }

  /// A vector that repeats along the stream, such as the bias of rows of N. If WIDTH does not divide N, each
  /// pack's load has a branch, so that more packs a thread seldom pay.
  template <long long N, typename T>
  __device__ static Share<T> load_row(const T* vector) {
    Share<T> share;
    each([&](int k, Index at) {
      const bool same_columns = k > 0 && TEAM * WIDTH % N == 0;
      share.packs[k] = same_columns ? share.packs[0] : load_repeating<WIDTH, N>(vector, at % Index(N));
    });
    return share;
  }

  /// Writes `value(e...)` for each element, with e that element of each share.
  template <typename T, typename Value, typename... Shares>
  __device__ static void store(T* to, Value value, const Shares&... shares) {
    each([&](int k, Index at) { store_mapped(to, at, value, shares[k]...); });
  }

  /// Writes `value(i)` for each element of one pack.
  template <typename T, typename Value>
  __device__ static void store_at(T* to, Index at, Value value) {
    write_up_to_end<COUNT>(to, at, make_pack<T, WIDTH>(value));
  }

 private:
  template <typename T, typename Value, typename... Packs>
  __device__ static void store_mapped(T* to, Index at, Value value, const Packs&... packs) {
    store_at(to, at, [&](int i) { return value(packs[i]...); });
  }
};

}  // namespace isokern
