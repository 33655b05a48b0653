// One thread for each output element, which walks its window.
//@ OH = (H + 2 * P - K) // S + 1
//@ OW = (W + 2 * P - K) // S + 1
//@ constants(N, H, W, C, K, S, P, OH, OW)
//@ launch(max_pool, grid=cdiv(N * OH * OW * C, 256), block=256, args=[x, y, indices])
#include <cuda_bf16.h>

extern "C" __global__ void max_pool(const __nv_bfloat16* x, __nv_bfloat16* y, long long* indices) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long image = i / C / OW / OH;
  if (image >= N) return;
  const int channel = i % C, left = i / C % OW * S - P, top = i / C / OW % OH * S - P;

  float best = -INFINITY;
  int best_pixel = max(top, 0) * W + max(left, 0);
  for (int row = max(top, 0); row < min(top + K, H); ++row) {
    for (int column = max(left, 0); column < min(left + K, W); ++column) {
      const float value = __bfloat162float(x[((image * H + row) * W + column) * C + channel]);
      if (value > best || isnan(value)) {
        best = value;
        best_pixel = row * W + column;
      }
    }
  }
  y[i] = __float2bfloat16(best);
  indices[i] = best_pixel;
}
