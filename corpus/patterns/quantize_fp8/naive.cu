// A block for each 128 elements, and a thread for each of them. Every thread finds the largest for itself.
//@ launch(quantize, grid=M * N // 128, block=128, args=[x, q, scales])
#include <cuda_bf16.h>
#include <cuda_fp8.h>

extern "C" __global__ void quantize(const __nv_bfloat16* x, __nv_fp8_e4m3* q, float* scales) {
  const long long start = blockIdx.x * 128LL;
  float largest = 1e-4f;
  for (int i = 0; i < 128; ++i) {
    const float size = fabsf(float(x[start + i]));
    if (size > largest || size != size) largest = size;
  }
  const float scale = largest / 448;
  q[start + threadIdx.x] = __nv_fp8_e4m3(float(x[start + threadIdx.x]) / scale);
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}
