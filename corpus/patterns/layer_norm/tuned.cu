// Reads each row once, into registers. With the row at hand, the variance is a second pass about the mean:
// it costs no traffic, and does not cancel as E[x²] - E[x]² does.
//@ PER_THREAD = tune(64 // itemsize(T) if N <= 4096 else 64, 16, 32, 64)
//@ HOLD = tune(1 if N <= 4096 else 0, 0, 1)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(T, M, N, THREADS, BLOCK, HOLD)
//@ launch(layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, bias, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    layer_norm(const T* x, const T* weight, const T* bias, T* y) {
  isokern::Row<T, M, N, THREADS, BLOCK> row(x);
  const auto weights = row.fetch<HOLD>(weight), biases = row.fetch<HOLD>(bias);
  isokern::issue_loads();
  const auto standard = row.standardising(1e-5f);
  row.store(y, [&](float v, float w, float b) { return fmaf(standard(v), w, b); }, weights, biases);
}
