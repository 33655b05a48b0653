// A block for each sequence. A token's rank is one number, made of its logit and its index. Bisection finds
// the rank at which the mass reaches p, with a pass over the row for each bit, and then that at which it
// passes the random share.
//@ INDEX_BITS = int(log2(next_pow2(V)))
//@ constants(T, V, INDEX_BITS)
//@ launch(sample, grid=B, block=128, args=[logits, p, random, token])
#include <cuda_bf16.h>

using Rank = unsigned long long;

/// Less for a greater logit, and among equal ones for the earlier token.
__device__ Rank rank_of(float logit, int index) {
  const unsigned bits = __float_as_uint(logit + 0.0f);
  return Rank(bits >> 31 ? bits : bits ^ 0x7fffffff) << INDEX_BITS | index;
}

template <typename Op>
__device__ double block_reduce(double own, Op op) {
  __shared__ double of_thread[128];
  __syncthreads();
  of_thread[threadIdx.x] = own;
  __syncthreads();
  double all = of_thread[0];
  for (int i = 1; i < 128; ++i) all = op(all, of_thread[i]);
  return all;
}

extern "C" __global__ void sample(const T* logits, const float* p, const float* random, long long* token) {
  logits += blockIdx.x * (long long)V;
  float top = -INFINITY;
  for (int i = threadIdx.x; i < V; i += 128) top = fmaxf(top, float(logits[i]));
  top = block_reduce(top, [](double a, double b) { return fmax(a, b); });

  const auto mass_before = [&](Rank end) {
    double mass = 0;
    for (int i = threadIdx.x; i < V; i += 128)
      mass += rank_of(float(logits[i]), i) < end ? expf(float(logits[i]) - top) : 0;
    return block_reduce(mass, [](double a, double b) { return a + b; });
  };
  const auto rank_at = [&](double mass) {
    Rank found = 0;
    for (Rank bit = Rank(1) << (31 + INDEX_BITS); bit > 0; bit /= 2) {
      if (mass_before(found | bit) <= mass) found |= bit;
    }
    return found;
  };
  const double total = mass_before(~Rank(0));
  const double just_short_of_p = p[blockIdx.x] * (1 - 1e-12);
  const double nucleus = mass_before(rank_at(just_short_of_p * total) + 1);
  const Rank chosen = rank_at(random[blockIdx.x] * nucleus);
  // Where every probability is NaN, the first token stands first.
  if (threadIdx.x == 0)
    token[blockIdx.x] = isnan(total) ? 0 : min(chosen % (Rank(1) << INDEX_BITS), Rank(V - 1));
}
