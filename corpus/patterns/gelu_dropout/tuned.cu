// Bound by arithmetic, not by memory: each element costs ten rounds of Philox. So the keys are made once for
// many elements, the mask is decided on the raw word, and GELU is a polynomial and one exponential.
//@ COUNT = M * N
//@ WIDTH = 8
//@ require(COUNT <= 2**32)
//@ BYTES = 5 * COUNT
//@ BLOCK = tune(256, 128)
//@ PACKS = tune(2, 1, 4)
//@ constants(P, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(gelu_dropout, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, seed, y, keep])
#include <isokern/activation.cuh>
#include <isokern/philox.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    gelu_dropout(const __nv_bfloat16* x, const long long* seed, __nv_bfloat16* y, bool* keep) {
  constexpr unsigned kDropped = Philox::threshold(P);
  const Philox philox(*seed);
  const auto values = Own::load(x);
  Own::each([&](int k, Own::Index at) {
    bool kept[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) kept[i] = philox.exceeds(kDropped, at, i);
    Own::store_at(y, at, [&](int i) { return gelu(values[k][i]) * (kept[i] ? 1 / (1 - P) : 0); });
    Own::store_at(keep, at, [&](int i) { return kept[i]; });
  });
}
