// One thread for each element of the result.
//@ launch(pad, grid=cdiv(numel(y), 256), block=256,
//@        args=[x, y, i64(numel(y)), i32(H), i32(W), i32(size(y, 1)), i32(size(y, 2)),
//@              i32(ABOVE), i32(BEFORE)])
#include <cuda_bf16.h>

extern "C" __global__ void pad(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int height,
                               int width, int padded_height, int padded_width, int above, int before) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const long long column = i % padded_width - before, row = i / padded_width % padded_height - above;
  const long long plane = i / padded_width / padded_height;
  const bool inside = row >= 0 && row < height && column >= 0 && column < width;
  y[i] = inside ? x[(plane * height + row) * width + column] : __float2bfloat16(0.0f);
}
