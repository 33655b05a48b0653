// One thread for each element of the result.
//@ launch(upsample, grid=cdiv(numel(y), 256), block=256, args=[x, y, i64(numel(y)), i32(W)])
#include <cuda_bf16.h>

extern "C" __global__ void upsample(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int width) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long row = i / (2 * width), column = i % (2 * width);
  if (i < count) y[i] = x[row / 2 * width + column / 2];
}
