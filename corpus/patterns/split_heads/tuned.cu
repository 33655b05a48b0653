// One launch reads the projection from end to end. A head is whole cache lines, so scattering them costs
// little.
//@ COUNT = numel(qkv)
//@ BLOCK = tune(256, 128)
//@ PACKS = tune(1, 2, 4)
//@ WIDTH = min(8, D & -D)
//@ require(COUNT < 2**31)
//@ constants(S, H, KV, D, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(split_heads, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[qkv, q, k, v])
#include <isokern/rearrange.cuh>

using namespace isokern;
using T = __nv_bfloat16;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) split_heads(const T* qkv, T* q, T* k, T* v) {
  const auto place = [&](unsigned at) {
    const unsigned head = at / D % (H + 2 * KV), token = at / (D * (H + 2 * KV)), sequence = token / S;
    const unsigned plane = head < H ? sequence * H + head : sequence * KV + (head - H) % KV;
    return (head < H ? q : head < H + KV ? k : v) + ((plane * S + token % S) * D + at % D);
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(
      [&](unsigned at) { return load_streamed<WIDTH, 4ll * COUNT>(qkv + at); }, place);
}
