// Reads each row once, 16 bytes at a time, into the registers of a warp or a few.
//@ PER_THREAD = tune(8 if N <= 1024 else 16, 8, 16, 32, 64)
//@ THREADS = min(1024, next_pow2(cdiv(N, PER_THREAD)))
//@ BLOCK = max(THREADS, 128)
//@ require(N <= 64 * 1024)
//@ constants(M, N, THREADS, BLOCK)
//@ launch(rmsnorm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    rmsnorm(const __nv_bfloat16* x, const float* weight, __nv_bfloat16* y) {
  isokern::Row<__nv_bfloat16, M, N, THREADS, BLOCK> row(x);
  const float scale = rsqrtf(row.sum([](float v) { return v * v; }) * (1.0f / N) + 1e-6f);
  row.store(y, [&](float v, float w) { return v * scale * w; }, weight);
}
