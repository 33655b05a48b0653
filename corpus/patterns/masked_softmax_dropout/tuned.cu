// Bound by the ten rounds of Philox that each element needs, not by memory. So it spends registers to save
// instructions: each exponential is computed once, and the mask comes before the scale, which then joins the
// change to base 2.
//@ PER_THREAD = tune(8 if S <= 128 else 32, 8, 16, 32)
//@ BLOCK = tune(128, 256)
//@ THREADS = min(BLOCK, next_pow2(cdiv(S, PER_THREAD)))
//@ M = B * H * S
//@ require(S <= 4096 and M * S <= 2**32)
//@ constants(H, S, M, THREADS, BLOCK)
//@ launch(masked_softmax_dropout, grid=cdiv(M * THREADS, BLOCK), block=BLOCK,
//@        args=[scores, mask, seed, weights, keep, y])
#include <isokern/math.cuh>
#include <isokern/philox.cuh>
#include <isokern/row.cuh>

using namespace isokern;
// Rows are never staged, since the random numbers are made for whole packs.
using Scores = Row<__nv_bfloat16, M, S, THREADS, BLOCK, 4LL * M * S, row_pack_width<__nv_bfloat16>(S, 1)>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    masked_softmax_dropout(const __nv_bfloat16* scores, const unsigned char* mask, const long long* seed,
                           __nv_bfloat16* weights, unsigned char* keep, __nv_bfloat16* y) {
  constexpr unsigned kDrop = Philox::threshold(0.1f);
  const Philox philox(*seed);
  const Scores row(scores);
  const auto visible = row.hold(mask + unsigned(row.index()) / (H * S) * S);
  issue_loads();

  constexpr float kScale = 0.125f * kLog2E;
  auto logits = row.map<float>([](float v, float seen) { return seen != 0 ? v : -10000 / 0.125f; }, visible);
  const float top = logits.maximum<0>();
  auto terms = logits.map<float>([&](float v) { return fast_exp2((v - top) * kScale); });
  const float scale = fast_reciprocal(terms.sum<1>([](float e) { return e; }));
  terms.store(weights, [&](float e) { return e * scale; });

  row.each_pack([&](int k, int column) {
    constexpr int WIDTH = Scores::WIDTH;
    const long long at = row.start() + column;
    bool kept[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) kept[i] = philox.exceeds(kDrop, at, i);
    row.store_at(keep, k, column, [&](int i) { return kept[i]; });
    row.store_at(y, k, column, [&](int i) { return kept[i] ? terms[k][i] * (scale * (1 / 0.9f)) : 0; });
  });
}
