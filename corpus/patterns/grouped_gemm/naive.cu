// One thread for each element of y, which first looks for its row's expert. No tensor cores.
//@ launch(gemm, grid=[cdiv(N, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[x, w, offsets, y, i32(M), i32(N), i32(K)])
#include <cuda_bf16.h>

extern "C" __global__ void gemm(const __nv_bfloat16* x, const __nv_bfloat16* w, const int* offsets,
                                __nv_bfloat16* y, int m, int n, int depth) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  long long expert = 0;
  while (offsets[expert + 1] <= row) ++expert;
  float sum = 0.0f;
  for (int k = 0; k < depth; ++k)
    sum += float(x[row * depth + k]) * float(w[(expert * n + column) * depth + k]);
  y[row * n + column] = __float2bfloat16(sum);
}
