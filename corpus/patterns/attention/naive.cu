// Eight lanes for each query. They go through the keys once for the greatest score, and again to weigh the
// values.
//@ require(D % 8 == 0)
//@ constants(S, D, CAUSAL, G=H // KV)
//@ launch(attention, grid=[cdiv(S, 16), B * H], block=[8, 16], args=[q, k, v, y])
#include <cuda_bf16.h>

using T = __nv_bfloat16;
constexpr int OWN = D / 8;

/// Each lane has every eighth element of the query, and all get the score.
__device__ float score(const float (&query)[OWN], const T* key) {
  float sum = 0.0f;
  for (int i = 0; i < OWN; ++i) sum += query[i] * float(key[8 * i]);
  const unsigned team = 0xffu << threadIdx.y % 4 * 8;
  for (int distance = 4; distance > 0; distance /= 2) sum += __shfl_xor_sync(team, sum, distance);
  return sum * rsqrtf(D);
}

extern "C" __global__ void attention(const T* q, const T* k, const T* v, T* y) {
  const long long head = blockIdx.y;
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= S) return;
  const int keys = CAUSAL ? row + 1 : S;
  const long long own = (head * S + row) * D + threadIdx.x;
  k += head / G * S * D + threadIdx.x;
  v += head / G * S * D + threadIdx.x;
  float query[OWN];
  for (int i = 0; i < OWN; ++i) query[i] = float(q[own + 8 * i]);

  float top = -INFINITY;
  for (int key = 0; key < keys; ++key) top = fmaxf(top, score(query, k + key * D));

  float total = 0.0f;
  float sums[OWN] = {};
  for (int key = 0; key < keys; ++key) {
    const float weight = expf(score(query, k + key * D) - top);
    total += weight;
    for (int i = 0; i < OWN; ++i) sums[i] += weight * float(v[key * D + 8 * i]);
  }
  for (int i = 0; i < OWN; ++i) y[own + 8 * i] = T(sums[i] / total);
}
