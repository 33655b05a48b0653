// Four fifths of the traffic is stores, so it walks the result: half a pack is read, and doubled in
// registers. The row below reads the same half again, from the cache.
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(4 if numel(y) < 2**24 else 2, 1, 2, 4)
//@ WIDTH = 2 * min(4, W & -W)
//@ COUNT = numel(y)
//@ require(COUNT < 2**31)
//@ constants(W, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(upsample, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) upsample(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const auto fetch = [&](unsigned at) {
    const auto half = load_streamed<WIDTH / 2, 5ll * COUNT / 2>(x + at / (4 * W) * W + at / 2 % W);
    Pack<__nv_bfloat16, WIDTH> doubled;
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) doubled.items[i] = half.items[i / 2];
    return doubled;
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
