// In bf16, erff takes more instructions than the memory leaves time for. gelu() takes eight: a polynomial and
// one exponential.
//@ COUNT = M * N
//@ WIDTH = 8
//@ BYTES = 4 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1, 2, 4)
//@ constants(COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(activate, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK) activate(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Own::store(y, [](float v) { return gelu(v); }, Own::load(x));
}
