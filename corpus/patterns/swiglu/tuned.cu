// Streams over the output, so no block is left half empty by the end of a row. With N a constant, finding the
// row is a multiplication. A pack lies within a row, and a thread with narrow packs takes more of them.
//@ COUNT = M * N
//@ WIDTH = min(8, N & -N)
//@ BYTES = 6 * COUNT
//@ BLOCK = tune(256, 128)
//@ PACKS = tune(8 // WIDTH, 1, 2, 4)
//@ constants(N, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(swiglu, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK) swiglu(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const auto in_x = [](Own::Index at) { return at + at / N * N; };
  const auto gates = Own::load(x, in_x), ups = Own::load(x + N, in_x);
  Own::store(y, [](float gate, float up) { return gate * sigmoid(gate) * up; }, gates, ups);
}
