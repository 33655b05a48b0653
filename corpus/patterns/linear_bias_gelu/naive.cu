// One thread for each element of y, with no tensor cores.
//@ launch(linear_bias_gelu, grid=[cdiv(N, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[x, w, bias, y, i32(M), i32(N), i32(K)])
#include <cuda_bf16.h>

extern "C" __global__ void linear_bias_gelu(const __nv_bfloat16* x, const __nv_bfloat16* w,
                                            const __nv_bfloat16* bias, __nv_bfloat16* y, int m, int n,
                                            int depth) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < depth; ++k) sum += float(x[row * depth + k]) * float(w[column * depth + k]);
  const float v = sum + float(bias[column]);
  y[row * n + column] =
      __float2bfloat16(0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v))));
}
