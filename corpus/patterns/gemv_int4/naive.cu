// One warp for each row, one word of eight weights for each lane at a time.
//@ launch(gemv, grid=N, block=32, args=[x, words, scales, y, i32(K)])
#include <cuda_bf16.h>

extern "C" __global__ void gemv(const __nv_bfloat16* x, const int* words, const __nv_bfloat16* scales,
                                __nv_bfloat16* y, int columns) {
  const long long start = blockIdx.x * (long long)columns;
  float sum = 0.0f;
  for (int column = 8 * threadIdx.x; column < columns; column += 8 * 32) {
    const int word = words[(start + column) / 8];
    const float scale = __bfloat162float(scales[(start + column) / 128]);
    for (int i = 0; i < 8; ++i) sum += ((word >> 4 * i & 15) - 8) * scale * __bfloat162float(x[column + i]);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[blockIdx.x] = __float2bfloat16(sum);
}
