// A thread sums one word's column over a slab of 128 tokens, and adds that to the result atomically.
//@ zero(grad_bias)
//@ launch(sum_slab, grid=[cdiv(N, 256), cdiv(M, 128)], block=256,
//@        args=[grad, token_weight, grad_bias, i32(M), i32(N)])
#include <cuda_bf16.h>

extern "C" __global__ void sum_slab(const __nv_bfloat16* grad, const float* token_weight, float* grad_bias,
                                    int tokens, int words) {
  const int word = blockIdx.x * blockDim.x + threadIdx.x, first = blockIdx.y * 128;
  if (word >= words) return;
  float sum = 0.0f;
  for (int token = first; token < min(first + 128, tokens); ++token)
    sum += float(grad[token * (long long)words + word]) * token_weight[token];
  atomicAdd(&grad_bias[word], sum);
}
