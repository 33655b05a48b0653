// Streams three tensors in and two out, 16 bytes at a time. Both gradients share one sigmoid.
//@ COUNT = M * N
//@ WIDTH = 8
//@ BYTES = 10 * COUNT
//@ BLOCK = tune(256, 128)
//@ PACKS = tune(2 if BYTES < 32e6 else 1, 1, 2, 4)
//@ constants(COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(swiglu_backward, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[dy, gate, up, dgate, dup])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    swiglu_backward(const __nv_bfloat16* dy, const __nv_bfloat16* gate, const __nv_bfloat16* up,
                    __nv_bfloat16* dgate, __nv_bfloat16* dup) {
  const auto d = Own::load(dy), g = Own::load(gate), u = Own::load(up);
  Own::each([&](int k, Own::Index at) {
    float s[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) s[i] = sigmoid(g[k][i]);
    Own::store_at(dup, at, [&](int i) { return d[k][i] * s[i] * g[k][i]; });
    Own::store_at(dgate, at, [&](int i) { return d[k][i] * s[i] * u[k][i] * (1 + g[k][i] * (1 - s[i])); });
  });
}
