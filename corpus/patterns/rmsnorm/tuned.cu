// Reads each row once, 16 bytes at a time, into the registers of a warp or a few.
//@ PER_THREAD = tune(8 if M <= SMS else 16 if N <= 1024 else 32, 8, 16, 32)
//@ WIDTH = tune(8, 4)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(M, N, THREADS, BLOCK, WIDTH)
//@ launch(rmsnorm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, y])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    rmsnorm(const __nv_bfloat16* x, const float* weight, __nv_bfloat16* y) {
  isokern::Row<__nv_bfloat16, M, N, THREADS, BLOCK, 4ll * M * N, N % WIDTH == 0 ? WIDTH : 1> row(x);
  const auto weights = row.fetch<(N <= 16384)>(weight);
  isokern::issue_loads();
  const float scale = rsqrtf(row.sum([](float v) { return v * v; }) * (1.0f / N) + 1e-6f);
  row.store(y, [&](float v, float w) { return v * scale * w; }, weights);
}
