// Reads each row once, into registers. One multiply-add both scales and rounds an element: past 2^23 a float
// has no fraction, and its lowest byte is the integer. A conversion would run at an eighth of the rate.
//@ PER_THREAD = tune(32 if N <= 8192 else 64, 16, 32, 64)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(M, N, THREADS, BLOCK, BYTES=3 * M * N)
//@ launch(rowwise_quantize, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, q, scale])
#include <isokern/math.cuh>
#include <isokern/row.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK)
    rowwise_quantize(const __nv_bfloat16* x, signed char* q, float* scale) {
  Row<__nv_bfloat16, M, N, THREADS, BLOCK, BYTES> row(x);
  const float step = row.fold(1e-8f, Max{}, [](float v) { return fabsf(v); }) * (1.0f / 127);
  const float per_step = fast_reciprocal(step);
  row.store(q, [&](float v) { return __float_as_int(fmaf(v, per_step, 0x1.8p23f)); });
  row.store_scalar(scale, step);
}
