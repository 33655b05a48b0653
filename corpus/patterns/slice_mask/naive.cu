// One thread for each element of the output.
//@ launch(slice_mask, grid=cdiv(4 * M, 256), block=256, args=[x, keep, y, i64(4 * M), i32(K)])

extern "C" __global__ void slice_mask(const float* x, const bool* keep, float* y, long long count,
                                      int fields) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const long long row = i / 4;
  y[i] = keep[row] ? x[row * fields + i % 4] : 0.0f;
}
