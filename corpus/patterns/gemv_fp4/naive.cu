// One warp for each row, one byte of two weights for each lane at a time.
//@ launch(gemv, grid=N, block=32, args=[x, w, scales, y, i32(K)])
#include <cuda_bf16.h>

__device__ float weight_of(int nibble) {
  const int exponent = nibble >> 1 & 3, fraction = nibble & 1;
  const float size = exponent == 0 ? 0.5f * fraction : 0.25f * ((2 + fraction) << exponent);
  return nibble & 8 ? -size : size;
}

extern "C" __global__ void gemv(const __nv_bfloat16* x, const unsigned char* w, const unsigned char* scales,
                                __nv_bfloat16* y, int columns) {
  const long long start = blockIdx.x * (long long)columns;
  float sum = 0.0f;
  for (int column = 2 * threadIdx.x; column < columns; column += 2 * 32) {
    const int pair = w[(start + column) / 2];
    const int exponent = scales[(start + column) / 32];
    const float scale = exponent == 255 ? NAN : ldexpf(1.0f, exponent - 127);
    sum += weight_of(pair) * scale * float(x[column]) + weight_of(pair >> 4) * scale * float(x[column + 1]);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[blockIdx.x] = __float2bfloat16(sum);
}
