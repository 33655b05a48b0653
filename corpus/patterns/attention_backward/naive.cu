// Eight lanes for each query's gradient, and then for each key's and its value's. Both compute the weights
// anew.
//@ require(D % 8 == 0)
//@ constants(S, D, CAUSAL, G=H // KV)
//@ mean_slopes = scratch(f32, [B * H, S])
//@ launch(of_queries, grid=[cdiv(S, 16), B * H], block=[8, 16], args=[dy, q, k, v, y, lse, mean_slopes, dq])
//@ launch(of_keys, grid=[cdiv(S, 16), B * KV], block=[8, 16], args=[dy, q, k, v, lse, mean_slopes, dk, dv])
#include <cuda_bf16.h>

using T = __nv_bfloat16;
constexpr int OWN = D / 8;

/// Each lane has every eighth element of a row.
struct Row {
  float own[OWN] = {};

  __device__ static Row load(const T* matrix, long long row) {
    Row loaded;
    for (int i = 0; i < OWN; ++i) loaded.own[i] = float(matrix[row * D + 8 * i + threadIdx.x]);
    return loaded;
  }

  __device__ void store(T* matrix, long long row, float factor) const {
    for (int i = 0; i < OWN; ++i) matrix[row * D + 8 * i + threadIdx.x] = T(factor * own[i]);
  }

  __device__ void add(float factor, const Row& other) {
    for (int i = 0; i < OWN; ++i) own[i] += factor * other.own[i];
  }

  __device__ float dot(const Row& other) const {
    float sum = 0.0f;
    for (int i = 0; i < OWN; ++i) sum += own[i] * other.own[i];
    const unsigned team = 0xffu << threadIdx.y % 4 * 8;
    for (int distance = 4; distance > 0; distance /= 2) sum += __shfl_xor_sync(team, sum, distance);
    return sum;
  }
};

extern "C" __global__ void of_queries(const T* dy, const T* q, const T* k, const T* v, const T* y,
                                      const float* lse, float* mean_slopes, T* dq) {
  const long long head = blockIdx.y;
  const int token = blockIdx.x * blockDim.y + threadIdx.y;
  if (token >= S) return;
  const long long row = head * S + token;
  const Row query = Row::load(q, row);
  const Row gradient = Row::load(dy, row);
  const float mean_slope = gradient.dot(Row::load(y, row));
  if (threadIdx.x == 0) mean_slopes[row] = mean_slope;

  Row sum;
  for (int other = 0; other < (CAUSAL ? token + 1 : S); ++other) {
    const Row key = Row::load(k, head / G * S + other);
    const float weight = expf(query.dot(key) * rsqrtf(D) - lse[row]);
    sum.add(weight * (gradient.dot(Row::load(v, head / G * S + other)) - mean_slope), key);
  }
  sum.store(dq, row, rsqrtf(D));
}

extern "C" __global__ void of_keys(const T* dy, const T* q, const T* k, const T* v, const float* lse,
                                   const float* mean_slopes, T* dk, T* dv) {
  const long long group = blockIdx.y;
  const int token = blockIdx.x * blockDim.y + threadIdx.y;
  if (token >= S) return;
  const Row key = Row::load(k, group * S + token);
  const Row value = Row::load(v, group * S + token);

  Row key_sum, value_sum;
  for (long long head = group * G; head < (group + 1) * G; ++head) {
    for (long long row = head * S + (CAUSAL ? token : 0); row < (head + 1) * S; ++row) {
      const Row query = Row::load(q, row);
      const Row gradient = Row::load(dy, row);
      const float weight = expf(query.dot(key) * rsqrtf(D) - lse[row]);
      value_sum.add(weight, gradient);
      key_sum.add(weight * (gradient.dot(value) - mean_slopes[row]), query);
    }
  }
  key_sum.store(dk, group * S + token, rsqrtf(D));
  value_sum.store(dv, group * S + token, 1.0f);
}
