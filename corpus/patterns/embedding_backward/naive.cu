// Clears the table, then one thread for each element of the gradient adds it to its row atomically.
//@ zero(dtable)
//@ launch(scatter, grid=cdiv(M * D, 256), block=256, args=[dy, ids, dtable, i32(M), i32(D)])
#include <cuda_bf16.h>

extern "C" __global__ void scatter(const __nv_bfloat16* dy, const long long* ids, float* dtable, int tokens,
                                   int width) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long token = i / width, column = i % width;
  if (token < tokens) atomicAdd(&dtable[ids[token] * width + column], __bfloat162float(dy[i]));
}
