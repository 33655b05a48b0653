// Reads each row once, into registers, even one of 32,768 elements. The exponentials are computed twice
// rather than kept: that is cheaper than the registers, which decide how many rows are in flight.
//@ PER_THREAD = tune(16 if N <= 1024 else 64, 8, 16, 32, 64)
//@ THREADS = min(1024, next_pow2(cdiv(N, PER_THREAD)))
//@ BLOCK = max(THREADS, 128)
//@ require(N <= 64 * 1024)
//@ constants(M, N, THREADS, BLOCK)
//@ launch(softmax, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, y])
#include <isokern/math.cuh>
#include <isokern/row.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK) softmax(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Row<__nv_bfloat16, M, N, THREADS, BLOCK> row(x);
  const float shift = -kLog2E * row.maximum<0>();
  const auto exponential = [&](float v) { return fast_exp2(fmaf(v, kLog2E, shift)); };
  const float scale = fast_reciprocal(row.sum<1>(exponential));
  row.store(y, [&](float v) { return scale * exponential(v); });
}
