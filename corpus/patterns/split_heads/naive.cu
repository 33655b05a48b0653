// One block for each head of each token, and one launch for each of the three results.
//@ ALL = H + 2 * KV
//@ launch(take_heads, grid=[S, H, B], block=D, args=[qkv, q, i32(0), i32(ALL)])
//@ launch(take_heads, grid=[S, KV, B], block=D, args=[qkv, k, i32(H), i32(ALL)])
//@ launch(take_heads, grid=[S, KV, B], block=D, args=[qkv, v, i32(H + KV), i32(ALL)])
#include <cuda_bf16.h>

extern "C" __global__ void take_heads(const __nv_bfloat16* qkv, __nv_bfloat16* y, int first, int all_heads) {
  const long long token = blockIdx.x, head = blockIdx.y, sequence = blockIdx.z;
  const long long tokens = gridDim.x, heads = gridDim.y, width = blockDim.x;
  y[((sequence * heads + head) * tokens + token) * width + threadIdx.x] =
      qkv[((sequence * tokens + token) * all_heads + first + head) * width + threadIdx.x];
}
