// Walks the result in packs, each made of pieces that never straddle the seam. So a piece takes one choice of
// address and one load. Nothing is read twice, yet evict-last loads were 2% faster at every size on an H200.
//@ COUNT = numel(y)
//@ WIDTH = min(8, COUNT & -COUNT)
//@ PIECE = min(8, A & -A, B & -B)
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(max(8 // WIDTH, 4 if 2**21 <= COUNT and COUNT < 2**24 else 1), 1, 2, 4)
//@ require(COUNT < 2**31)
//@ constants(A, B, COUNT, BLOCK, PACKS, WIDTH, PIECE)
//@ launch(concatenate, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[a, b, y])
#include <isokern/evict_last.cuh>
#include <isokern/rearrange.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    concatenate(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* y) {
  const auto piece_at = [&](unsigned at) {
    const unsigned row = at / (A + B), column = at % (A + B);
    return load_kept<PIECE>((column < A ? a : b) + (column < A ? at - row * B : at - (row + 1) * A));
  };
  const auto fetch = [&](unsigned at) {
    Pack<__nv_bfloat16, WIDTH> pack;
#pragma unroll
    for (int i = 0; i < WIDTH; i += PIECE) {
      const auto piece = piece_at(at + i);
      memcpy(&pack.items[i], &piece, sizeof piece);
    }
    return pack;
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
