// Reads each row once, into registers. With the row at hand, the variance is a second pass about the mean:
// it costs no traffic, and does not cancel as E[x²] - E[x]² does.
//@ PER_THREAD = tune(32 if N <= 1024 else 64, 8, 16, 32, 64)
//@ THREADS = min(1024, next_pow2(cdiv(N, PER_THREAD)))
//@ BLOCK = max(THREADS, 128)
//@ require(N <= 64 * 1024)
//@ constants(T, M, N, THREADS, BLOCK)
//@ launch(layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, bias, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    layer_norm(const T* x, const T* weight, const T* bias, T* y) {
  isokern::Row<T, M, N, THREADS, BLOCK> row(x);
  const float mean = row.sum<0>([](float v) { return v; }) * (1.0f / N);
  const float variance = row.sum<1>([&](float v) { return (v - mean) * (v - mean); }) * (1.0f / N);
  const float scale = rsqrtf(variance + 1e-5f);
  row.store(y, [&](float v, float w, float b) { return fmaf((v - mean) * scale, w, b); }, weight, bias);
}
