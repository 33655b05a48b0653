// A lane's 32 weights are one block, so they are scaled before the tensor cores add them to other lanes'.
// That is exact in bf16, and the same multiplication undoes the 2 ^ -126 that unpacking leaves. The grid is
// one wave.
//
// A block spans whole rows, with 32 columns to a lane. It takes enough rows for one wave, but 32 at most.
//@ require(ARCH >= 80)
//@ require(K <= 32 * 1024)
//@ DEPTH = tune(4, 2)
//@ WARPS_PER_SM = tune(32, 16, 24)
//@ BLOCK = 32 * cdiv(K, 32 * 32)
//@ ROWS = min(32, DEPTH * cdiv(N, DEPTH * SMS * max(1, 32 * WARPS_PER_SM // BLOCK)))
//@ LANES = min(32, next_pow2(BLOCK // ROWS + 1) // 2)
//@ constants(N, K, ROWS, DEPTH, BLOCK, LANES)
//@ launch(gemv, grid=cdiv(N, ROWS), block=BLOCK, args=[x, w, scales, y])
#include <isokern/gemv_4bit.cuh>

using namespace isokern;
using Piece = WeightPiece<unsigned char>;

constexpr int kBlock = 32;

/// A scale is an exponent as a bf16 stores it. Up to this one, which is 2, it can take in the 2 ^ 126 as
/// well.
constexpr unsigned kLargestFolded = 128;

__device__ inline __nv_bfloat162 powers_of_two(unsigned exponent) {
  return pair_of(exponent * (1 << 7 | 1 << 23));
}

template <bool FOLDED>
__device__ inline auto pairs_of(const Piece& piece) {
  constexpr unsigned kOne = 127;
  constexpr unsigned kNan = 255;
  return [&piece](int i) {
    const __nv_bfloat162 tiny = tiny_fp4_pair(piece.words.items[i / 4], i % 4);
    if constexpr (FOLDED) return __hmul2(tiny, powers_of_two(piece.scale + 126));
    const __nv_bfloat162 scale = piece.scale == kNan ? pair_of(~0u) : powers_of_two(piece.scale);
    return __hmul2(__hmul2(tiny, powers_of_two(kOne + 126)), scale);
  };
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK)
    gemv(const bf16* x, const unsigned* words, const unsigned char* scales, bf16* y) {
  const auto multiply = [](const Piece& upper, const Piece& lower, const unsigned(&x_pairs)[16]) {
    if (__any_sync(~0u, max(upper.scale, lower.scale) > kLargestFolded))
      return quad_products(pairs_of<false>(upper), pairs_of<false>(lower), x_pairs);
    return quad_products(pairs_of<true>(upper), pairs_of<true>(lower), x_pairs);
  };
  gemv_4bit<N, K, kBlock, ROWS, DEPTH, LANES>(x, words, scales, y, multiply);
}
