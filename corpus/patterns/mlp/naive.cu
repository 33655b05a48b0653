// A launch for each layer, and in it one thread for each element, with no tensor cores.
//@ hidden = scratch(bf16, [M, 4 * D])
//@ launch(layer, grid=[cdiv(4 * D, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[x, w_up, bias_up, hidden, i32(M), i32(4 * D), i32(D), i32(1)])
//@ launch(layer, grid=[cdiv(D, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[hidden, w_down, bias_down, y, i32(M), i32(D), i32(4 * D), i32(0)])
#include <cuda_bf16.h>

extern "C" __global__ void layer(const __nv_bfloat16* x, const __nv_bfloat16* w, const __nv_bfloat16* bias,
                                 __nv_bfloat16* y, int m, int n, int depth, int with_gelu) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < depth; ++k) sum += float(x[row * depth + k]) * float(w[column * depth + k]);
  float v = sum + float(bias[column]);
  if (with_gelu) v = 0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
  y[row * n + column] = __float2bfloat16(v);
}
