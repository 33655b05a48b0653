// One thread for each element of c, with no tensor cores.
//@ launch(gemm, grid=[cdiv(N, 8), cdiv(M, 32)], block=[8, 32],
//@        args=[a, w, a_scales, w_scales, c, i32(M), i32(N), i32(K)])
#include <cuda_bf16.h>
#include <cuda_fp8.h>

extern "C" __global__ void gemm(const __nv_fp8_e4m3* a, const __nv_fp8_e4m3* w, const float* a_scales,
                                const float* w_scales, __nv_bfloat16* c, int m, int n, int depth) {
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  const int blocks = depth / 128;
  float sum = 0.0f;
  for (int block = 0; block < blocks; ++block) {
    float part = 0.0f;
    for (int k = 128 * block; k < 128 * (block + 1); ++k)
      part += float(a[row * depth + k]) * float(w[column * depth + k]);
    sum += part * a_scales[block * m + row] * w_scales[column / 128 * blocks + block];
  }
  c[row * n + column] = __float2bfloat16(sum);
}
