// One launch for queries and keys. The angles wait for the position, so a thread meanwhile has a pack of each
// half of its heads on the way, and with many tokens it uses the same angles for several heads.
//@ BLOCK = tune(64, 128)
//@ HEADS = tune(2 if numel(q) >= 2**20 else 1, 1, 2, 4)
//@ HALF = D // 2
//@ WIDTH = min(8, HALF & -HALF)
//@ PER_TOKEN = cdiv(H + KV, HEADS) * HALF // WIDTH
//@ require(B * (H + KV) * D < 2**31)
//@ constants(B, H, KV, HALF, BLOCK, HEADS, WIDTH, PER_TOKEN, BYTES=4 * B * (H + KV) * D)
//@ launch(turn, grid=cdiv(B * PER_TOKEN, BLOCK), block=BLOCK,
//@        args=[q, k, positions, cosines, sines, q_turned, k_turned])
#include <isokern/pack.cuh>

using namespace isokern;
using T = __nv_bfloat16;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    turn(const T* q, const T* k, const long long* positions, const float* cosines, const float* sines,
         T* q_turned, T* k_turned) {
  const unsigned thread = blockIdx.x * BLOCK + threadIdx.x, token = thread / PER_TOKEN;
  if (token >= B) return;
  const long long position = __ldg(positions + token);
  const unsigned column = thread * WIDTH % HALF, first_head = thread % PER_TOKEN * WIDTH / HALF * HEADS;
  const auto offset = [&](unsigned head) {
    return (head < H ? token * H + head : token * KV + head - H) * 2 * HALF + column;
  };

  Pack<T, WIDTH> firsts[HEADS], seconds[HEADS];
#pragma unroll
  for (int h = 0; h < HEADS; ++h) {
    const unsigned head = min(first_head + h, H + KV - 1u);
    const T* from = (head < H ? q : k) + offset(head);
    firsts[h] = load_streamed<WIDTH, BYTES>(from);
    seconds[h] = load_streamed<WIDTH, BYTES>(from + HALF);
  }
  const auto c = load_reused<WIDTH>(cosines + position * HALF + column);
  const auto s = load_reused<WIDTH>(sines + position * HALF + column);
#pragma unroll
  for (int h = 0; h < HEADS; ++h) {
    const unsigned head = first_head + h;
    if ((H + KV) % HEADS != 0 && head >= H + KV) break;
    T* to = (head < H ? q_turned : k_turned) + offset(head);
    store_pack<WIDTH>(to, [&](int i) { return firsts[h][i] * c[i] - seconds[h][i] * s[i]; });
    store_pack<WIDTH>(to + HALF, [&](int i) { return seconds[h][i] * c[i] + firsts[h][i] * s[i]; });
  }
}
