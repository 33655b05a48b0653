// A mask turns two weights into bf16 at once, which with the product makes about two instructions a weight. A
// quad's 128 weights are one group, so its sum is scaled afterwards. The grid is one wave.
//
// A block spans whole rows, with 32 columns to a lane. A lane has DEPTH rows on their way.
//@ DEPTH = tune(4, 2)
//@ WARP_COLUMNS = 32 * 32
//@ WANTED = split_parts(K, SMS, 32 * SMS, min_k=WARP_COLUMNS, min_part=WARP_COLUMNS // 2)
//@ CHUNK = split_chunk(K, WANTED, WARP_COLUMNS)
//@ BLOCK = 32 * cdiv(K, CHUNK)
//
// It takes enough rows for the grid to be one wave, but 32 at most.
//@ WARPS_PER_SM = tune(32, 16, 24)
//@ BLOCKS_PER_SM = max(1, 32 * WARPS_PER_SM // BLOCK)
//@ ROWS = min(32, DEPTH * cdiv(N, DEPTH * SMS * BLOCKS_PER_SM))
//
// Multiply. At the end the block's threads are dealt out, LANES to a row, to add up the groups.
//@ LANES = min(32, next_pow2(BLOCK // ROWS + 1) // 2)
//@ require(ARCH >= 80)
//@ require(CHUNK == WARP_COLUMNS)
//@ constants(N, K, ROWS, DEPTH, BLOCK, LANES)
//@ launch(gemv, grid=cdiv(N, ROWS), block=BLOCK, args=[x, words, scales, y])
#include <isokern/gemv_4bit.cuh>

using namespace isokern;
using Piece = WeightPiece<bf16>;

constexpr int kGroup = 128;

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK)
    gemv(const bf16* x, const unsigned* words, const bf16* scales, bf16* y) {
  const auto multiply = [](const Piece& upper, const Piece& lower, const unsigned(&x_pairs)[16]) {
    const auto pairs_of = [](const Piece& piece) {
      return [&piece](int i) { return int4_pair(piece.words.items[i / 4], i % 4); };
    };
    const Floats<2> sums = quad_products(pairs_of(upper), pairs_of(lower), x_pairs);
    return Floats<2>{sums[0] * float(upper.scale), sums[1] * float(lower.scale)};
  };
  gemv_4bit<N, K, kGroup, ROWS, DEPTH, LANES>(x, words, scales, y, multiply);
}
