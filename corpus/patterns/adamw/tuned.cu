// Streams four tensors in and three out, 16 bytes at a time, with all the loads ahead of the first store.
//@ COUNT = M * N
//@ WIDTH = 4
//@ RATE = 0.001 / (1 - 0.9**STEP)
//@ UNBIAS = rsqrt(1 - 0.999**STEP)
//@ BYTES = 28 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1, 2, 4)
//@ constants(RATE, UNBIAS, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(adamw, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[param, grad, moment, variance])
#include <isokern/math.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    adamw(float* param, const float* grad, float* moment, float* variance) {
  const auto p = Own::load(param), g = Own::load(grad), old_m = Own::load(moment),
             old_v = Own::load(variance);
  Own::each([&](int k, Own::Index at) {
    const auto m = [&](int i) { return old_m[k][i] + 0.1f * (g[k][i] - old_m[k][i]); };
    const auto v = [&](int i) { return 0.999f * old_v[k][i] + 0.001f * g[k][i] * g[k][i]; };
    Own::store_at(moment, at, m);
    Own::store_at(variance, at, v);
    Own::store_at(param, at, [&](int i) {
      return 0.9999f * p[k][i] - RATE * m(i) * fast_reciprocal(fast_sqrt(v(i)) * UNBIAS + 1e-8f);
    });
  });
}
