// One thread for each element of the result. The writes are coalesced, but each read is of another plane.
//@ launch(to_nhwc, grid=cdiv(numel(y), 256), block=256, args=[x, y, i64(numel(y)), i32(C), i32(H * W)])
#include <cuda_bf16.h>

extern "C" __global__ void to_nhwc(const __nv_bfloat16* x, __nv_bfloat16* y, long long count, int channels,
                                   int pixels) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const long long channel = i % channels, pixel = i / channels % pixels, image = i / channels / pixels;
  y[i] = x[(image * channels + channel) * pixels + pixel];
}
