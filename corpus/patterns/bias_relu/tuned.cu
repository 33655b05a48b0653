// A copy in all but name: 16 bytes at a time, with the bias staying in L1.
//@ COUNT = M * N
//@ WIDTH = 8
//@ BYTES = 4 * COUNT
//@ BLOCK = tune(256, 128)
//@ PACKS = tune(2 if BYTES < 32e6 and N % WIDTH == 0 else 1, 1, 2, 4)
//@ constants(N, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(bias_relu, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    bias_relu(const __nv_bfloat16* x, const __nv_bfloat16* bias, __nv_bfloat16* y) {
  Own::store(y, [](float v, float b) { return relu(v + b); }, Own::load(x), Own::load_row<N>(bias));
}
