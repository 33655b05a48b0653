// A matrix of 4-bit weights times a vector. At full bandwidth there is time for about three instructions a
// weight, so two are unpacked to bf16 at once, and the tensor cores multiply and add. A quad of lanes holds
// 128 weights of a row, as a row of one operand, and their x, as a column of the other, so the quads' sums
// lie on the diagonal of the product. A warp keeps its 1024 columns of x in registers and walks down the
// rows, refilling each pair as soon as it is used, so that the arithmetic hides behind the loads.
#pragma once
#include "mma.cuh"
#include "row.cuh"

namespace isokern {

/// A lane's 32 weights of a row.
template <typename Scale>
struct WeightPiece {
  Pack<unsigned, 4> words;
  Scale scale;
};

/// The sums of the quad's weights in two rows, whose i-th pairs are `upper(i)` and `lower(i)`. Pair 4 * j + i
/// has weights i and i + 4 of word j. Only the lane on the diagonal gets them.
template <typename Upper, typename Lower>
__device__ ISOKERN_INLINE inline Floats<2> quad_products(Upper upper, Lower lower,
                                                         const unsigned (&x_pairs)[16]) {
  float sums[4] = {};
#pragma unroll
  for (int i = 0; i < 16; i += 2) {
    const unsigned weights[4] = {bits_of(upper(i)), bits_of(lower(i)), bits_of(upper(i + 1)),
                                 bits_of(lower(i + 1))};
    mma_16x8x16(sums, weights, x_pairs[i], x_pairs[i + 1]);
  }
  const bool odd = threadIdx.x & 4;
  return {odd ? sums[1] : sums[0], odd ? sums[3] : sums[2]};
}

/// Pairs the lane's elements of x as the weights are paired.
__device__ inline void pair_up(const Pack<unsigned, 16>& x, unsigned (&pairs)[16]) {
  constexpr unsigned kLowHalves = 0x5410;
  constexpr unsigned kHighHalves = 0x7632;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const int low = i / 4 * 4 + i % 4 / 2;
    pairs[i] = __byte_perm(x.items[low], x.items[low + 2], i % 2 == 0 ? kLowHalves : kHighHalves);
  }
}

/// A block spans ROWS whole rows, with 32 columns to a lane, which has DEPTH rows on their way. SPAN weights
/// share a scale. `multiply(upper, lower, x_pairs)` gives the scaled quad_products() of two pieces. At the
/// end, LANES threads add up each row.
template <int N, int K, int SPAN, int ROWS, int DEPTH, int LANES, typename Scale, typename Multiply>
__device__ ISOKERN_INLINE inline void gemv_4bit(const bf16* x, const unsigned* words, const Scale* scales,
                                                bf16* y, Multiply multiply) {
  constexpr int QUAD_COLUMNS = 128;
  constexpr int QUADS = (K + QUAD_COLUMNS - 1) / QUAD_COLUMNS;
  constexpr int ROW_WORDS = K / 8;
  __shared__ float of_quad[ROWS][QUADS];
  const int first = blockIdx.x * ROWS;
  const int rows = N % ROWS == 0 ? ROWS : min(ROWS, N - first);
  const unsigned column = min(32 * threadIdx.x, K - 32u);
  const bool on_diagonal = threadIdx.x % 4 == threadIdx.x % 32 / 8 && threadIdx.x < 4 * QUADS;
  words += first * (long long)ROW_WORDS + column / 8;
  scales += first * (long long)(K / SPAN) + column / SPAN;
  const auto fetch = [&](int r) {
    if (N % DEPTH != 0) r = min(r, rows - 1);
    return WeightPiece<Scale>{load_once<4>(words + r * ROW_WORDS), __ldg(scales + r * (K / SPAN))};
  };

  // Start the loads of x and of the first rows before any is used.
  auto own_x = load_reused<16>(reinterpret_cast<const unsigned*>(x + column));
  WeightPiece<Scale> pieces[DEPTH];
#pragma unroll
  for (int r = 0; r < DEPTH; ++r) pieces[r] = fetch(r);
  issue_loads();
  if (K % QUAD_COLUMNS != 0 && 32 * threadIdx.x >= K) own_x = {};
  unsigned x_pairs[16];
  pair_up(own_x, x_pairs);

  // Walk down the rows, two at a time, and leave each quad's sum in shared memory.
#pragma unroll 1
  for (int top = 0; top < rows; top += DEPTH) {
#pragma unroll
    for (int r = 0; r < DEPTH; r += 2) {
      const Floats<2> sums = multiply(pieces[r], pieces[r + 1], x_pairs);
      if (top + DEPTH < rows) {
        pieces[r] = fetch(top + DEPTH + r);
        pieces[r + 1] = fetch(top + DEPTH + r + 1);
      }
      if (on_diagonal) {
        of_quad[top + r][column / QUAD_COLUMNS] = sums[0];
        of_quad[top + r + 1][column / QUAD_COLUMNS] = sums[1];
      }
      issue_loads();
    }
  }
  __syncthreads();

  // Add up each row's quads.
  const int r = threadIdx.x / LANES;
  const int lane = threadIdx.x % LANES;
  float sum = 0;
#pragma unroll
  for (int quad = 0; quad < QUADS; quad += LANES) {
    if (r < rows && quad + lane < QUADS) sum += of_quad[r][quad + lane];
  }
  sum = warp_reduce<LANES>(sum, Sum{});
  if (r < rows && lane == 0) y[first + r] = bf16(sum);
}

}  // namespace isokern
