// The softmax of a warp's 16 rows of attention scores, which come a tile of keys at a time. Scores and sums
// lie as mma_16x8x16() leaves them, so a lane has parts of two rows, and its quad has all of them.
#pragma once
#include "inline.cuh"
#include "math.cuh"
#include "reduce.cuh"

namespace isokern {

/// Which of the lane's two rows its i-th score or sum is in.
__device__ constexpr int half_of(int i) { return i / 2 % 2; }

/// Hides the keys that lie past the sequence's LENGTH or, if it is CAUSAL, past their query.
template <int LENGTH, bool CAUSAL, int COUNT>
__device__ ISOKERN_INLINE inline void mask_scores(float (&scores)[COUNT], int first_query, int first_key) {
  constexpr int KEYS = 2 * COUNT;
  if (!CAUSAL && LENGTH % KEYS == 0) return;
  if (first_key + KEYS <= (CAUSAL ? first_query + 1 : LENGTH)) return;
  const int query = first_query + threadIdx.x % 32 / 4;
  const int key = first_key + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < COUNT; ++i) {
    const int last_seen = CAUSAL ? query + 8 * half_of(i) : LENGTH - 1;
    if (i / 4 * 8 + i % 2 > last_seen - key) scores[i] = -INFINITY;
  }
}

/// A weight is 2 ^ (scaled score - level). The level follows the greatest score so far, and when it rises,
/// all that was summed shrinks to match. It need not follow closely, since floats are as precise at any size.
/// So it stays until a weight would pass 2 ^ SLACK, and most steps then have nothing to shrink.
template <int D, int SLACK = 0>
class RunningSoftmax {
 public:
  /// Turns the scores into weights.
  template <int COUNT>
  __device__ ISOKERN_INLINE void weigh(float (&scores)[COUNT]) {
    const float scale = kLog2E / sqrtf(D);
    Floats<2> top{scores[0], scores[2]};
#pragma unroll
    for (int i = 1; i < COUNT; ++i) top[half_of(i)] = fmaxf(top[half_of(i)], scores[i]);
    has_risen_ = SLACK == 0 ||
                 __any_sync(~0u, top[0] * scale > level_[0] + SLACK || top[1] * scale > level_[1] + SLACK);
    if (has_risen_) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const float level = fmaxf(level_[half], warp_reduce<4>(top[half], Max{}) * scale);
        shrink_[half] = fast_exp2(level_[half] - level);
        level_[half] = level;
        total_[half] *= shrink_[half];
      }
    }
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      scores[i] = fast_exp2(fmaf(scores[i], scale, -level_[half_of(i)]));
      total_[half_of(i)] += scores[i];
    }
  }

  /// Brings the sums over earlier keys to the level of the latest weights.
  __device__ ISOKERN_INLINE void shrink(float (&sums)[D / 2]) const {
    if (has_risen_) multiply(sums, shrink_);
  }

  /// Divides the finished sums by their rows' total weights.
  __device__ ISOKERN_INLINE void normalise(float (&sums)[D / 2]) const {
    const Floats<2> total = warp_reduce<4>(total_, Sum{});
    multiply(sums, {fast_reciprocal(total[0]), fast_reciprocal(total[1])});
  }

 private:
  /// Not -inf, which a score of -inf could not be subtracted from.
  static constexpr float kLeast = -0x1.fffffep127f;

  __device__ ISOKERN_INLINE static void multiply(float (&sums)[D / 2], Floats<2> factors) {
#pragma unroll
    for (int i = 0; i < D / 2; ++i) sums[i] *= factors[half_of(i)];
  }

  Floats<2> level_{kLeast, kLeast};
  Floats<2> total_{};  // of this lane's weights only
  Floats<2> shrink_{};
  bool has_risen_ = false;
};

}  // namespace isokern
