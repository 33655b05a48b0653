// One thread for each pair, and one launch each for the queries and the keys.
//@ launch(turn, grid=[B, H], block=D // 2, args=[q, positions, cosines, sines, q_turned])
//@ launch(turn, grid=[B, KV], block=D // 2, args=[k, positions, cosines, sines, k_turned])
#include <cuda_bf16.h>

extern "C" __global__ void turn(const __nv_bfloat16* x, const long long* positions, const float* cosines,
                                const float* sines, __nv_bfloat16* y) {
  const long long token = blockIdx.x, half = blockDim.x;
  const long long at = (token * gridDim.y + blockIdx.y) * 2 * half + threadIdx.x;
  const long long angle = positions[token] * half + threadIdx.x;
  const float first = __bfloat162float(x[at]), second = __bfloat162float(x[at + half]);
  y[at] = __float2bfloat16(first * cosines[angle] - second * sines[angle]);
  y[at + half] = __float2bfloat16(second * cosines[angle] + first * sines[angle]);
}
