// Reads both rows once. Their sum is stored at once and kept in registers, in its own dtype, for the mean,
// the variance and the output.
//@ PER_THREAD = tune(32 if N <= 1024 else 16, 8, 16, 32)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 32 * 1024)
//@ constants(T, M, N, THREADS, BLOCK, BYTES=4 * M * N * itemsize(T))
//@ launch(residual_layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK,
//@        args=[x, residual, weight, bias, total, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    residual_layer_norm(const T* x, const T* residual, const T* weight, const T* bias, T* total, T* y) {
  const isokern::Row<T, M, N, THREADS, BLOCK, BYTES> row(x), stream = row.beside(residual);
  const auto weights = row.fetch<false>(weight), biases = row.fetch<false>(bias);
  isokern::issue_loads();
  auto h = row.map<T>([](float v, float r) { return v + r; }, stream);
  h.store(total);
  const auto standard = h.standardising(1e-5f);
  h.store(y, [&](float v, float w, float b) { return fmaf(standard(v), w, b); }, weights, biases);
}
