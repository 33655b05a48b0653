// Packs of four: 16 bytes of f32 and 8 of bf16. With packs of eight, each f32 access of a warp would touch
// only half of each sector.
//@ COUNT = M * N
//@ WIDTH = 4
//@ BYTES = 12 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(4 if BYTES < 32e6 and N % WIDTH == 0 else 1, 1, 2, 4)
//@ constants(N, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(residual_scale_cast, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[residual, branch, scale, h, y])
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    residual_scale_cast(const float* residual, const __nv_bfloat16* branch, const float* scale, float* h,
                        __nv_bfloat16* y) {
  const auto r = Own::load(residual);
  const auto b = Own::load(branch);
  const auto s = Own::load_row<N>(scale);
  Own::each([&](int k, Own::Index at) {
    const auto sum = [&](int i) { return fmaf(b[k][i], s[k][i], r[k][i]); };
    Own::store_at(h, at, sum);
    Own::store_at(y, at, sum);
  });
}
