// Reads both rows once, and holds them in registers as bf16 between the dot product and the gradient.
//@ PER_THREAD = tune(32 if N <= 1024 else 8, 8, 16, 32)
//@ SIZE = tune(128, 256)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, SIZE // THREADS)
//@ require(N <= 32 * 1024)
//@ constants(M, N, THREADS, BLOCK, BYTES=6 * M * N)
//@ launch(softmax_backward, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[y, dy, dx])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    softmax_backward(const __nv_bfloat16* y, const __nv_bfloat16* dy, __nv_bfloat16* dx) {
  isokern::Row<__nv_bfloat16, M, N, THREADS, BLOCK, BYTES> row(y), gradient = row.beside(dy);
  const float dot = row.sum([](float p, float g) { return p * g; }, gradient);
  gradient.forget();
  row.store(dx, [&](float p, float g) { return p * (g - dot); }, gradient);
}
