// Streams 16 bytes at a time. The slope is a polynomial and two exponentials, with no erff.
//@ BLOCK = tune(256, 128, 512)
//@ PACKS = tune(2, 1, 4, 8)
//@ COUNT = M * N
//@ WIDTH = 8 if COUNT % 8 == 0 else 1
//@ constants(COUNT, BLOCK, PACKS, WIDTH)
//@ launch(gelu_backward, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[dy, x, dx])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    gelu_backward(const __nv_bfloat16* dy, const __nv_bfloat16* x, __nv_bfloat16* dx) {
  Own::store(dx, [](float g, float v) { return g * gelu_slope(v); }, Own::load(dy), Own::load(x));
}
