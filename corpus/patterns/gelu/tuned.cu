// In bf16, erff takes more instructions than the memory leaves time for. gelu() takes eight: a polynomial and
// one exponential.
//@ BLOCK = tune(256, 128, 512)
//@ PACKS = tune(2, 1, 4, 8)
//@ COUNT = M * N
//@ WIDTH = 8 if COUNT % 8 == 0 else 1
//@ constants(COUNT, BLOCK, PACKS, WIDTH)
//@ launch(activate, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) activate(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Own::store(y, [](float v) { return gelu(v); }, Own::load(x));
}
