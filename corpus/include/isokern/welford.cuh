// A mean and a variance from one pass over the data. E[x²] - E[x]² would lose every digit once the mean is a
// few thousand deviations from zero; here each thread squares about a value of its own, and the threads'
// results merge by Chan's form of Welford's update.
#pragma once
#include "pack.cuh"

namespace isokern {

/// Of some values, or of none: `Moments{}` merges with anything.
struct Moments {
  float count, mean;
  float squares;  ///< the sum of (x - mean)²

  __device__ float variance() const { return __fdividef(squares, count); }
};

/// An `op` for reduce.cuh. Threads merge in different orders, so their results may differ in the last place.
struct Merge {
  __device__ Moments operator()(const Moments& a, const Moments& b) const {
    const float count = a.count + b.count, gap = b.mean - a.mean;
    const float pull = gap * __fdividef(b.count, fmaxf(count, 1));
    return {count, a.mean + pull, a.squares + b.squares + gap * a.count * pull};
  }
};

/// Of two candidates for a pivot, the one that is not a sparse tensor's nonzero.
__device__ inline float nearer_zero(float a, float b) { return fabsf(a) < fabsf(b) ? a : b; }

/// The mean of the middle two.
__device__ inline float median_of(float a, float b, float c, float d) {
  return (fmaxf(fminf(a, b), fminf(c, d)) + fminf(fmaxf(a, b), fmaxf(c, d))) / 2;
}

/// A pivot from a thread's first pack. One far from all the others, as a nonzero in a sparse tensor is, would
/// cancel their variance. So it is the median of three.
template <typename T, int WIDTH>
__device__ inline float pivot_of(const Pack<T, WIDTH>& pack) {
  if constexpr (WIDTH < 3) {
    return nearer_zero(pack[0], pack[WIDTH - 1]);
  } else {
    return fmaxf(fminf(pack[0], pack[1]), fminf(fmaxf(pack[0], pack[1]), pack[2]));
  }
}

/// Three instructions a value, where Welford's own update needs a division. `pivot` lies among the values.
/// Only the squares are taken about it: a mean near zero is more accurate from the plain sum.
struct ShiftedSums {
  float pivot, sum = 0, squares = 0;

  __device__ void add(float x) {
    sum += x;
    squares = fmaf(x - pivot, x - pivot, squares);
  }

  __device__ Moments moments(float count) const {
    const float mean = __fdividef(sum, fmaxf(count, 1));
    return {count, mean, max_or_nan(squares - count * (mean - pivot) * (mean - pivot), 0)};
  }
};

}  // namespace isokern
