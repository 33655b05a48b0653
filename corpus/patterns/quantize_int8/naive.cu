// One thread for each element.
//@ launch(quantize_int8, grid=cdiv(M * N, 256), block=256, args=[x, scale, zero_point, q, i64(M * N)])
#include <cuda_bf16.h>

extern "C" __global__ void quantize_int8(const __nv_bfloat16* x, const float* scale, const int* zero_point,
                                         signed char* q, long long count) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float level = rintf(float(x[i]) * (1.0f / *scale)) + *zero_point;
  q[i] = fminf(fmaxf(level, -128.0f), 127.0f);
}
