// The steps of the layer that lie between its products.
#pragma once
#include <isokern/pack.cuh>

using namespace isokern;
using T = __nv_bfloat16;

__device__ inline float norm_scale(float squares) { return fast_rsqrt(squares * (1.0f / E) + 1e-6f); }

__device__ inline float swiglu(float gate, float up) {
  return gate * fast_reciprocal(1 + fast_exp2(-kLog2E * gate)) * up;
}

/// The elements i and i + D / 2 of a head, which the rotary embedding mixes. Heads count through the queries,
/// the keys and the values, and the last are not turned.
class RotaryPair {
 public:
  const unsigned head, i;

  /// Asks for all that store() needs, which can then come along with the weights.
  __device__ RotaryPair(unsigned head, unsigned i, const T* bias, const float* cosines, const float* sines,
                        const long long* slot)
      : head(head),
        i(i),
        cosine_(is_value() ? 1 : __ldg(cosines + i)),
        sine_(is_value() ? 0 : __ldg(sines + i)),
        biases_{__ldg(bias + head * D + i), __ldg(bias + head * D + i + D / 2)},
        place_(__ldg(slot)) {}

  /// Adds the bias, turns the pair, and stores it as a query or in the cache.
  __device__ void store(float low, float high, float* q, T* k_cache, T* v_cache) const {
    low += float(biases_[0]);
    high += float(biases_[1]);
    const float turned_low = low * cosine_ - high * sine_;
    const float turned_high = high * cosine_ + low * sine_;
    if (head < H) {
      q[head * D + i] = turned_low;
      q[head * D + i + D / 2] = turned_high;
    } else {
      T* cached = (is_value() ? v_cache : k_cache) + ((head - H) % KV * L + place_) * D;
      cached[i] = T(turned_low);
      cached[i + D / 2] = T(turned_high);
    }
  }

 private:
  __device__ bool is_value() const { return head >= H + KV; }

  float cosine_, sine_;
  T biases_[2];
  long long place_;
};
