// One thread for each element of the output.
//@ launch(swiglu, grid=cdiv(M * N, 256), block=256, args=[x, y, i64(M * N), i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void swiglu(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const __nv_bfloat16* row = x + i / columns * 2 * columns;
  const float gate = row[i % columns], up = row[columns + i % columns];
  y[i] = gate / (1.0f + expf(-gate)) * up;
}
