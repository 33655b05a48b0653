// A few lanes hold each pixel's channels in registers, so a warp takes several pixels at once. With 80, 144
// or 640 channels a pixel is 10, 18 or 80 packs: a small group wastes no lanes on that, and needs few
// shuffles.
//@ PACKS = tune(5, 3, 9)
//@ BLOCK = tune(64, 128)
//@ THREADS = min(32, next_pow2(cdiv(C * itemsize(T), 16 * PACKS)))
//@ require(C <= 4096)
//@ constants(T, C, THREADS, BLOCK, M=B * H * W)
//@ launch(layer_norm, grid=cdiv(B * H * W * THREADS, BLOCK), block=BLOCK,
//@        args=[x, weight, bias, y, mean, rstd])
#include <isokern/row.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK)
    layer_norm(const T* x, const T* weight, const T* bias, T* y, float* mean, float* rstd) {
  isokern::Row<T, M, C, THREADS, BLOCK> row(x);
  const auto ws = row.fetch<false>(weight), bs = row.fetch<false>(bias);
  const auto normal = row.standardising(1e-6f);
  row.store(y, [&](float v, float w, float b) { return fmaf(normal(v), w, b); }, ws, bs);
  row.store_scalar(mean, normal.mean);
  row.store_scalar(rstd, normal.scale);
}
