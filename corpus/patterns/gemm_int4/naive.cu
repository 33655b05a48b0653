// One warp for each element of y. A lane takes every 32nd of its row's words.
//@ launch(gemm, grid=[N, M], block=32, args=[x, words, scales, y, i32(N), i32(K)])
#include <cuda_bf16.h>

using T = __nv_bfloat16;

extern "C" __global__ void gemm(const T* x, const int* words, const T* scales, T* y, int n, int depth) {
  const long long row = blockIdx.x, token = blockIdx.y;
  const int groups = depth / 128;
  const int place = threadIdx.x / 4 % 4;  // in the quad of lanes that a tensor core would give the row to
  const int quarter = threadIdx.x % 4;    // of the group
  float sum = 0.0f;
  for (long long group = threadIdx.x / 16; group < groups; group += 2) {
    const int word = words[(row / 8 * groups + group) * 128 + row % 8 * 16 + threadIdx.x % 16];
    const float scale = float(scales[(group * n + row) * 2]);
    const float shift = float(scales[(group * n + row) * 2 + 1]);
    for (int i = 0; i < 8; ++i) {
      const int column = group * 128 + quarter * 32 + i % 4 * 8 + place * 2 + i / 4;
      sum += (((word >> 4 * i & 15) - 8) * scale + shift) * float(x[token * depth + column]);
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[token * n + row] = T(sum);
}
