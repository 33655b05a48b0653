// Moves 16 bytes at a time with all loads in flight at once, and writes GELU as v / (1 + e^(-2u)), which is
// two special-function instructions where tanhf is a branch and a polynomial.
//@ BLOCK = tune(256, 128, 512)
//@ PACKS = tune(4, 1, 2, 8)
//@ COUNT = M * N
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ constants(N, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(bias_gelu, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    bias_gelu(const float* x, const float* bias, float* y) {
  Own::store(y, [](float v, float b) { return gelu_tanh(v + b); }, Own::load(x), Own::load_row<N>(bias));
}
