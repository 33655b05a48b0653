// Four fifths of the traffic is stores, so it walks the result: half a pack is read, and doubled in
// registers. The row below reads the same half again, from the cache. Where rows are not whole half packs,
// the half is read in pieces.
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(4 if numel(y) < 2**24 else 2, 1, 2, 4)
//@ COUNT = numel(y)
//@ WIDTH = min(8, COUNT & -COUNT)
//@ require(COUNT < 2**31)
//@ constants(W, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(upsample, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

using namespace isokern;

constexpr int PIECE = pack_width<float>(W);  // up to four elements

extern "C" __global__ void __launch_bounds__(BLOCK, 1) upsample(const __nv_bfloat16* x, __nv_bfloat16* y) {
  const auto fetch = [&](unsigned at) {
    Pack<__nv_bfloat16, WIDTH> doubled;
#pragma unroll
    for (int first = 0; first < WIDTH; first += 2 * PIECE) {
      const unsigned place = (at + first) / 2;
      const auto piece = load_streamed<PIECE, 5ll * COUNT / 2>(x + place / (2 * W) * W + place % W);
#pragma unroll
      for (int i = 0; i < 2 * PIECE; ++i) doubled.items[first + i] = piece.items[i / 2];
    }
    return doubled;
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
