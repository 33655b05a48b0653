// One thread for each element of the result.
//@ launch(patchify, grid=cdiv(numel(y), 256), block=256,
//@        args=[x, y, i64(numel(y)), i32(C), i32(P), i32(DOWN), i32(ACROSS)])
#include <cuda_bf16.h>

extern "C" __global__ void patchify(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int channels,
                                    int side, int down, int across) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const long long patch = i / (channels * side * side), image = patch / (down * across);
  const int channel = i / (side * side) % channels;
  const int row = patch / across % down * side + i / side % side, column = patch % across * side + i % side;
  y[i] = x[((image * channels + channel) * down * side + row) * across * side + column];
}
