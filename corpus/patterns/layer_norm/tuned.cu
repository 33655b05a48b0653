// Reads each row once, into registers. With the row at hand, the variance is a second pass about the mean:
// it costs no traffic, and does not cancel as E[x²] - E[x]² does.
//
// Packs that hang over a row's ends must shift those of the weights. Up to a middling length, NARROW packs
// that divide the row cost less, and where the rows are few or short, more threads share them.
//@ NARROW = N * itemsize(T) % 8 != 0 and 256 < N and N <= 5000
//@ OF_NARROW = 8 if M * N <= 12000 * SMS else 16 if N <= 512 else 32
//@ PER_THREAD = tune(OF_NARROW if NARROW else 64 // itemsize(T) if N <= 4096 else 64, 16, 32, 64)
//@ HOLD = tune(1 if N <= 4096 else 0, 0, 1)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(T, M, N, THREADS, BLOCK, HOLD, NARROW=int(NARROW))
//@ launch(layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, bias, y])
#include <isokern/row.cuh>

using namespace isokern;

constexpr int WIDTH = NARROW ? pack_width<T>(N) : row_pack_width<T>(N, BLOCK / THREADS);

extern "C" __global__ void __launch_bounds__(BLOCK)
    layer_norm(const T* x, const T* weight, const T* bias, T* y) {
  Row<T, M, N, THREADS, BLOCK, 2LL * M * N * sizeof(T), WIDTH> row(x);
  const auto weights = row.fetch<HOLD>(weight), biases = row.fetch<HOLD>(bias);
  issue_loads();
  const auto standard = row.standardising(1e-5f);
  row.store(y, [&](float v, float w, float b) { return fmaf(standard(v), w, b); }, weights, biases);
}
