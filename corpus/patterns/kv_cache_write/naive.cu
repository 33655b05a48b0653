// One block for each head of each sequence, and one launch for each cache.
//@ launch(append, grid=[B, KV], block=D, args=[k, positions, k_cache, i32(L)])
//@ launch(append, grid=[B, KV], block=D, args=[v, positions, v_cache, i32(L)])
#include <cuda_bf16.h>

extern "C" __global__ void append(const __nv_bfloat16* x, const long long* positions, __nv_bfloat16* cache,
                                  int length) {
  const long long head = blockIdx.x * gridDim.y + blockIdx.y, width = blockDim.x;
  cache[(head * length + positions[blockIdx.x]) * width + threadIdx.x] = x[head * width + threadIdx.x];
}
