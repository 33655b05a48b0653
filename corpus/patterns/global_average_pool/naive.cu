// One warp for each channel of each image.
//@ launch(global_average_pool, grid=B * C, block=32, args=[x, y, i32(H * W)])
#include <cuda_bf16.h>

extern "C" __global__ void global_average_pool(const __nv_bfloat16* x, __nv_bfloat16* y, int pixels) {
  x += blockIdx.x * (long long)pixels;

  float sum = 0.0f;
  for (int i = threadIdx.x; i < pixels; i += 32) sum += float(x[i]);
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  if (threadIdx.x == 0) y[blockIdx.x] = __float2bfloat16(sum / pixels);
}
