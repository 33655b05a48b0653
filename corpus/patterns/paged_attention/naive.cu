// A warp for each query head. It goes through its sequence's keys twice: for the greatest score, and to weigh
// the values.
//@ require(D % 32 == 0)
//@ constants(KV, G, D, PAGE, PAGES=cdiv(L, PAGE))
//@ launch(attention, grid=B * KV * G, block=32, args=[q, k, v, table, lengths, y])
#include <cuda_bf16.h>

using T = __nv_bfloat16;
constexpr int OWN = D / 32;

extern "C" __global__ void attention(const T* q, const T* k, const T* v, const int* table, const int* lengths,
                                     T* y) {
  const int sequence = blockIdx.x / (KV * G);
  const int length = lengths[sequence];
  const long long own = blockIdx.x * (long long)D + threadIdx.x;  // Each lane has every 32nd element.
  const auto place_of = [&](int key) {
    const long long page = table[sequence * PAGES + key / PAGE];
    return ((page * KV + blockIdx.x / G % KV) * PAGE + key % PAGE) * D + threadIdx.x;
  };
  const auto score = [&](int key) {
    float sum = 0.0f;
    for (int i = 0; i < D; i += 32) sum += float(q[own + i]) * float(k[place_of(key) + i]);
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
    return sum * rsqrtf(D);
  };

  float top = -INFINITY;
  for (int key = 0; key < length; ++key) top = fmaxf(top, score(key));

  float total = 0.0f;
  float sums[OWN] = {};
  for (int key = 0; key < length; ++key) {
    const float weight = expf(score(key) - top);
    total += weight;
    for (int i = 0; i < OWN; ++i) sums[i] += weight * float(v[place_of(key) + 32 * i]);
  }
  for (int i = 0; i < OWN; ++i) y[own + 32 * i] = T(length == 0 ? 0.0f : sums[i] / total);
}
