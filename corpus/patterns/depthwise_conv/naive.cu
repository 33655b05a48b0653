// One thread for each output element, which walks its window and its channel's filter.
//@ OH = (H + 2 * P - K) // S + 1
//@ OW = (W + 2 * P - K) // S + 1
//@ constants(N, H, W, C, K, S, P, OH, OW)
//@ launch(convolve, grid=cdiv(N * OH * OW * C, 256), block=256, args=[x, weight, y])
#include <cuda_bf16.h>

extern "C" __global__ void convolve(const __nv_bfloat16* x, const __nv_bfloat16* weight, __nv_bfloat16* y) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long image = i / C / OW / OH;
  if (image >= N) return;
  const int channel = i % C, left = i / C % OW * S - P, top = i / C / OW % OH * S - P;

  float sum = 0.0f;
  for (int row = max(top, 0); row < min(top + K, H); ++row) {
    for (int column = max(left, 0); column < min(left + K, W); ++column) {
      sum += __bfloat162float(x[((image * H + row) * W + column) * C + channel]) *
             __bfloat162float(weight[(channel * K + row - top) * K + column - left]);
    }
  }
  y[i] = __float2bfloat16(sum);
}
