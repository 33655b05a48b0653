// One block for each row, which it reads three times: for the maximum, for the sum, and to normalise it.
//@ launch(softmax, grid=M, block=256, args=[x, y, i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int columns) {
  __shared__ float maxima[256], sums[256];
  const int t = threadIdx.x;
  x += blockIdx.x * (long long)columns;
  y += blockIdx.x * (long long)columns;

  float top = -INFINITY;
  for (int i = t; i < columns; i += 256) top = fmaxf(top, __bfloat162float(x[i]));
  maxima[t] = top;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) maxima[t] = fmaxf(maxima[t], maxima[t + half]);
  }
  __syncthreads();
  top = maxima[0];

  float sum = 0.0f;
  for (int i = t; i < columns; i += 256) sum += expf(__bfloat162float(x[i]) - top);
  sums[t] = sum;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  __syncthreads();

  for (int i = t; i < columns; i += 256)
    y[i] = __float2bfloat16(expf(__bfloat162float(x[i]) - top) / sums[0]);
}
