// A pack that lies wholly above the diagonal is never loaded, which saves a quarter of the traffic.
//@ COUNT = numel(x)
//@ WIDTH = 8 if S % 8 == 0 else 1
//@ SCALE = rsqrt(D)
//@ BYTES = 3 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(4 if BYTES < 32e6 else 2, 1, 2, 4)
//@ constants(S, SCALE, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(causal_mask_scale, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    causal_mask_scale(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const auto last_visible = [](Own::Index at) { return int(at / S % S) - int(at % S); };
  Pack<__nv_bfloat16, WIDTH> scores[PACKS] = {};
  Own::each([&](int k, Own::Index at) {
    if (last_visible(at) >= 0) scores[k] = load_streamed<WIDTH, BYTES>(x + at);
  });
  Own::each([&](int k, Own::Index at) {
    store_pack<WIDTH>(y + at, [&](int i) { return i > last_visible(at) ? -INFINITY : scores[k][i] * SCALE; });
  });
}
