// One block for each head of each token.
//@ launch(merge_heads, grid=[S, H, B], block=D, args=[x, y])
#include <cuda_bf16.h>

extern "C" __global__ void merge_heads(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const long long token = blockIdx.x, head = blockIdx.y, sequence = blockIdx.z;
  const long long tokens = gridDim.x, heads = gridDim.y, width = blockDim.x;
  y[((sequence * tokens + token) * heads + head) * width + threadIdx.x] =
      x[((sequence * heads + head) * tokens + token) * width + threadIdx.x];
}
