// Reads both rows once. Their sum is stored at once and kept in registers, in its own dtype, for the mean,
// the variance and the output.
//
// Packs that hang over a row's ends must shift those of the weights. Up to a middling length, NARROW packs
// that divide the row cost less, and where the rows are few or short, more threads share them.
//@ NARROW = N * itemsize(T) % 8 != 0 and 256 < N and N <= 5000
//@ OF_NARROW = 8 if M * N <= 12000 * SMS else 16 if N <= 512 else 32
//@ PER_THREAD = tune(OF_NARROW if NARROW else 32 if N <= 1024 else 16, 8, 16, 32)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 32 * 1024)
//@ constants(T, M, N, THREADS, BLOCK, BYTES=4 * M * N * itemsize(T), NARROW=int(NARROW))
//@ launch(residual_layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK,
//@        args=[x, residual, weight, bias, total, y])
#include <isokern/row.cuh>

using namespace isokern;

constexpr int WIDTH = NARROW ? pack_width<T>(N) : row_pack_width<T>(N, BLOCK / THREADS);

extern "C" __global__ void __launch_bounds__(BLOCK)
    residual_layer_norm(const T* x, const T* residual, const T* weight, const T* bias, T* total, T* y) {
  const Row<T, M, N, THREADS, BLOCK, BYTES, WIDTH> row(x), stream = row.beside(residual);
  const auto weights = row.fetch<false>(weight), biases = row.fetch<false>(bias);
  issue_loads();
  auto h = row.map<T>([](float v, float r) { return v + r; }, stream);
  h.store(total);
  const auto standard = h.standardising(1e-5f);
  h.store(y, [&](float v, float w, float b) { return fmaf(standard(v), w, b); }, weights, biases);
}
