// Reads both rows once. Their sum is stored at once and kept in registers, in its own dtype, to be scaled.
//@ PER_THREAD = tune(8, 16, 32)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 32 * 1024)
//@ constants(T, M, N, THREADS, BLOCK, BYTES=4 * M * N * itemsize(T))
//@ launch(residual_rmsnorm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, residual, weight, total, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    residual_rmsnorm(const T* x, const T* residual, const T* weight, T* total, T* y) {
  const isokern::Row<T, M, N, THREADS, BLOCK, BYTES> row(x), stream = row.beside(residual);
  const auto weights = row.fetch<(N <= 8192)>(weight);
  isokern::issue_loads();
  auto h = row.map<T>([](float v, float r) { return v + r; }, stream);
  h.store(total);
  const float scale = rsqrtf(h.sum([](float v) { return v * v; }) * (1.0f / N) + 1e-6f);
  h.store(y, [&](float v, float w) { return v * scale * w; }, weights);
}
