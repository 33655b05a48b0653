// Walks the result in packs that never straddle the seam, so each takes one choice of address and one load.
// Nothing is read twice, yet evict-last loads were 2% faster at every size on an H200.
//@ WIDTH = min(8, A & -A, B & -B)
//@ COUNT = numel(y)
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(max(8 // WIDTH, 4 if 2**21 <= COUNT and COUNT < 2**24 else 1), 1, 2, 4)
//@ require(COUNT < 2**31)
//@ constants(A, B, COUNT, BLOCK, PACKS, WIDTH)
//@ launch(concatenate, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[a, b, y])
#include <isokern/evict_last.cuh>
#include <isokern/rearrange.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    concatenate(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* y) {
  const auto fetch = [&](unsigned at) {
    const unsigned row = at / (A + B), column = at % (A + B);
    return load_kept<WIDTH>((column < A ? a : b) + (column < A ? at - row * B : at - (row + 1) * A));
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
