// One block for each row, which it reads three times: for the maximum, for the sum, and to normalise it.
//@ launch(masked_softmax_dropout, grid=B * H * S, block=256,
//@        args=[scores, mask, seed, weights, keep, y, i32(H), i32(S)])
#include <cuda_bf16.h>

#include <isokern/philox.cuh>

__device__ float block_max(float value) {
  __shared__ float maxima[256];
  maxima[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) maxima[threadIdx.x] = fmaxf(maxima[threadIdx.x], maxima[threadIdx.x + half]);
  }
  __syncthreads();
  return maxima[0];
}

__device__ float block_sum(float value) {
  __shared__ float sums[256];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void masked_softmax_dropout(const __nv_bfloat16* scores, const bool* mask,
                                                  const long long* seed, __nv_bfloat16* weights, bool* keep,
                                                  __nv_bfloat16* y, int heads, int columns) {
  const long long start = blockIdx.x * (long long)columns;
  scores += start, weights += start, keep += start, y += start;
  mask += blockIdx.x / (heads * columns) * columns;
  const auto logit = [&](int i) { return mask[i] ? float(scores[i]) * 0.125f : -10000.0f; };

  float top = -INFINITY;
  for (int i = threadIdx.x; i < columns; i += 256) top = fmaxf(top, logit(i));
  top = block_max(top);

  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) sum += expf(logit(i) - top);
  sum = block_sum(sum);

  const isokern::Philox philox(*seed);
  for (int i = threadIdx.x; i < columns; i += 256) {
    const float p = expf(logit(i) - top) / sum;
    weights[i] = __float2bfloat16(p);
    keep[i] = philox.uniform(start + i) > 0.1f;
    y[i] = __float2bfloat16(keep[i] ? p / 0.9f : 0.0f);
  }
}
