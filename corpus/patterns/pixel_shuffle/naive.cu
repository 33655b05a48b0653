// One thread for each element of the result.
//@ launch(shuffle, grid=cdiv(numel(y), 256), block=256, args=[x, y, i64(numel(y)), i32(R), i32(H), i32(W)])
#include <cuda_bf16.h>

extern "C" __global__ void shuffle(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int factor,
                                   int height, int width) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int column = i % (width * factor), row = i / (width * factor) % (height * factor);
  const long long plane = i / (width * factor) / (height * factor);
  const long long source_plane = (plane * factor + row % factor) * factor + column % factor;
  y[i] = x[(source_plane * height + row / factor) * width + column / factor];
}
