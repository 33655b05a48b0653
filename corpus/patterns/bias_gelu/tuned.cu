// cache_hints.cu, shaped by the size: a short stream gets the hint, and a long one does not. A thread takes
// four packs where all the blocks then run at once, and are still enough to fill the GPU.
//@ COUNT = M * N
//@ WIDTH = 4
//@ BYTES = 8 * COUNT
//@ WAVE = SMS * 6 * 256 * 4 * WIDTH
//@ ONE_WAVE = N % WIDTH == 0 and WAVE // 2 < COUNT and COUNT <= WAVE
//@ BLOCK = tune(256 if ONE_WAVE else 128, 128, 256)
//@ PACKS = tune(4 if ONE_WAVE else 1, 1, 2, 4)
//@ constants(N, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(bias_gelu, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK) bias_gelu(const float* x, const float* bias, float* y) {
  Own::store(y, [](float v, float b) { return gelu_tanh(v + b); }, Own::load(x), Own::load_row<N>(bias));
}
