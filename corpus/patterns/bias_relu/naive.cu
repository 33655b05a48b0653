// One thread for each element.
//@ launch(bias_relu, grid=cdiv(M * N, 256), block=256, args=[x, bias, y, i64(M * N), i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void bias_relu(const __nv_bfloat16* x, const __nv_bfloat16* bias, __nv_bfloat16* y,
                                     long long count, int columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float v = float(x[i]) + float(bias[i % columns]);
  y[i] = v < 0.0f ? 0.0f : v;
}
