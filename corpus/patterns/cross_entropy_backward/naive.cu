// One block for each row, which it reads three times: for the maximum, for the sum, and for the gradient.
//@ launch(cross_entropy_backward, grid=M, block=256, args=[logits, target, dloss, dlogits, i32(N)])
#include <cuda_bf16.h>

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

extern "C" __global__ void cross_entropy_backward(const __nv_bfloat16* logits, const long long* target,
                                                  const float* dloss, __nv_bfloat16* dlogits, int columns) {
  logits += blockIdx.x * (long long)columns;
  dlogits += blockIdx.x * (long long)columns;

  float top = -INFINITY;
  for (int i = threadIdx.x; i < columns; i += 256) top = fmaxf(top, float(logits[i]));
  top = block_max(top);

  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) sum += expf(float(logits[i]) - top);
  sum = block_sum(sum);

  for (int i = threadIdx.x; i < columns; i += 256) {
    const float p = expf(float(logits[i]) - top) / sum;
    dlogits[i] = __float2bfloat16((i == target[blockIdx.x] ? p - 1 : p) * dloss[blockIdx.x]);
  }
}
