// One thread for each element of c, with no tensor cores.
//@ launch(gemm, grid=[cdiv(N, 8), cdiv(M, 32)], block=[8, 32], args=[a, w, c, i32(M), i32(N), i32(K)])
#include <cuda_bf16.h>

extern "C" __global__ void gemm(const __nv_bfloat16* a, const __nv_bfloat16* w, __nv_bfloat16* c, int m,
                                int n, int depth) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < depth; ++k) sum += float(a[row * depth + k]) * float(w[column * depth + k]);
  c[row * n + column] = __float2bfloat16(sum);
}
