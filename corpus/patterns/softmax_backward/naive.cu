// One block for each row. It reads both inputs twice: for their dot product, and for the gradient.
//@ launch(softmax_backward, grid=M, block=256, args=[y, dy, dx, i32(N)])
#include <cuda_bf16.h>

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

extern "C" __global__ void softmax_backward(const __nv_bfloat16* y, const __nv_bfloat16* dy,
                                            __nv_bfloat16* dx, int columns) {
  const long long start = blockIdx.x * (long long)columns;
  y += start, dy += start, dx += start;

  float dot = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) dot += float(y[i]) * float(dy[i]);
  dot = block_sum(dot);

  for (int i = threadIdx.x; i < columns; i += 256)
    dx[i] = __float2bfloat16(float(y[i]) * (float(dy[i]) - dot));
}
