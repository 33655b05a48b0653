// One thread for each element.
//@ launch(residual_scale_cast, grid=cdiv(M * N, 256), block=256,
//@        args=[residual, branch, scale, h, y, i64(M * N), i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void residual_scale_cast(const float* residual, const __nv_bfloat16* branch,
                                               const float* scale, float* h, __nv_bfloat16* y,
                                               long long count, int columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float sum = residual[i] + float(branch[i]) * scale[i % columns];
  h[i] = sum;
  y[i] = sum;
}
