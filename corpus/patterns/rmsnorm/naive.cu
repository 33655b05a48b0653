// One block for each row, which it reads twice: for the sum of squares, and to scale it.
//@ launch(rmsnorm, grid=M, block=256, args=[x, weight, y, i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void rmsnorm(const __nv_bfloat16* x, const float* weight, __nv_bfloat16* y,
                                   int columns) {
  __shared__ float sums[256];
  const int t = threadIdx.x;
  x += blockIdx.x * (long long)columns;
  y += blockIdx.x * (long long)columns;

  float squares = 0.0f;
  for (int i = t; i < columns; i += 256) squares += __bfloat162float(x[i]) * __bfloat162float(x[i]);
  sums[t] = squares;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  __syncthreads();

  const float scale = rsqrtf(sums[0] / columns + 1e-6f);
  for (int i = t; i < columns; i += 256) y[i] = __float2bfloat16(__bfloat162float(x[i]) * scale * weight[i]);
}
