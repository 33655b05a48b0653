// Writes the result from end to end. A head is whole cache lines, so gathering them costs little.
//@ COUNT = numel(x)
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(2, 1, 4)
//@ WIDTH = min(8, D & -D)
//@ require(COUNT < 2**31)
//@ constants(S, H, D, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(merge_heads, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) merge_heads(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const auto fetch = [&](unsigned at) {
    const unsigned head = at / D % H, token = at / (D * H);
    return load_streamed<WIDTH, 4ll * COUNT>(x + (((token / S * H + head) * S + token % S) * D + at % D));
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
