// Streams 16 bytes at a time. The slope is a polynomial and two exponentials, with no erff.
//@ COUNT = M * N
//@ WIDTH = 8
//@ BYTES = 6 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1, 2, 4)
//@ constants(COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(gelu_backward, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[dy, x, dx])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    gelu_backward(const __nv_bfloat16* dy, const __nv_bfloat16* x, __nv_bfloat16* dx) {
  Own::store(dx, [](float g, float v) { return g * gelu_slope(v); }, Own::load(dy), Own::load(x));
}
