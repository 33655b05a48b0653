// A stage of weights and tokens in shared memory, and a warp's product over one group of it.
#pragma once
#include <isokern/bits.cuh>
#include <isokern/mma.cuh>
#include <isokern/pack.cuh>

using namespace isokern;

struct alignas(1024) Stage {
  bf16 x[ALONG][GROUP / 64][TOKENS][64];
  Pack<unsigned, 4> words[ROWS / 8][ALONG][32];
  unsigned scales[ALONG][ROWS];  // each with its shift, in bf16
};

/// A warp's sums: for each 8 tokens, its upper 16 rows and then its lower.
constexpr int SUMS = TOKENS;

/// One group of a warp's rows. A lane has a part of four of them, 8 apart.
class Group {
 public:
  __device__ Group(const Stage& stage, int down, int along) : stage_(stage), along_(along) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      words_[i] = stage.words[4 * down + i][along][threadIdx.x % 32];
      scales_[i] = stage.scales[along][32 * down + 8 * i + threadIdx.x % 32 / 4];
    }
  }

  /// With few tokens it is cheaper to correct the sums than the weights. So the tensor cores get each weight
  /// as it is masked, and also a row of the offset alone, whose sums come off afterwards. They give the sums
  /// of x too, which the shift needs.
  __device__ ISOKERN_INLINE void add_correcting_sums(float (&sums)[SUMS]) const {
    const unsigned offset = round_pair(kInt4Offset, kInt4Offset);
    const unsigned offsets[4] = {offset, offset, offset, offset};
    float products[SUMS] = {};
    float excess[TOKENS / 8][4] = {};
    multiply(
        products, [](unsigned pair, int) { return pair; },
        [&](int t, unsigned left, unsigned right) { mma_16x8x16(excess[t], offsets, left, right); });
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
      const float own_excess = excess[i / 8][i % 2];
      sums[i] += first_of(scales_[i / 2 % 4]) * (products[i] - own_excess);
      sums[i] += second_of(scales_[i / 2 % 4]) * (own_excess * (1 / kInt4Offset));
    }
  }

  __device__ ISOKERN_INLINE void add_correcting_weights(float (&sums)[SUMS]) const {
    const auto correct = [&](unsigned pair, int row) {
      const __nv_bfloat162 levels = __hsub2(pair_of(pair), __float2bfloat162_rn(kInt4Offset));
      return bits_of(
          __hfma2(levels, __low2bfloat162(pair_of(scales_[row])), __high2bfloat162(pair_of(scales_[row]))));
    };
    multiply(sums, correct, [](int, unsigned, unsigned) {});
  }

 private:
  /// Each pair of weights goes through `correct(pair, row)`, and `visit` sees each factor made of the t-th 8
  /// tokens.
  template <typename Correct, typename Visit>
  __device__ ISOKERN_INLINE void multiply(float (&sums)[SUMS], Correct correct, Visit visit) const {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const auto pair = [&](int row, int i) {
        return correct(offset_int4_pair(words_[row].items[word], i), row);
      };
      unsigned tokens[TOKENS / 8][4];
#pragma unroll
      for (int t = 0; t < TOKENS / 8; ++t) {
        const char* eight_tokens = reinterpret_cast<const char*>(stage_.x[along_][word / 2][8 * t]);
        load_matrices(tokens[t],
                      eight_tokens + swizzled<128>(lane % 8 * 128 + word % 2 * 64 + lane / 8 * 16));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int row = i % 2 * 2, j = i / 2 * 2;
        const unsigned weights[4] = {pair(row, j), pair(row + 1, j), pair(row, j + 1), pair(row + 1, j + 1)};
#pragma unroll
        for (int t = 0; t < TOKENS / 8; ++t) {
          mma_16x8x16(four_sums(sums, 2 * t + row / 2), weights, tokens[t][j], tokens[t][j + 1]);
          if (row == 0) visit(t, tokens[t][j], tokens[t][j + 1]);
        }
      }
    }
  }

  const Stage& stage_;
  int along_;
  Pack<unsigned, 4> words_[4];
  unsigned scales_[4];
};

/// Stores the sums of a warp whose rows start at `top`.
__device__ ISOKERN_INLINE inline void store_rows(bf16* y, int top, const float (&sums)[SUMS]) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < SUMS; ++i) {
    const int row = top + i / 2 % 4 * 8 + lane / 4;
    const int token = i / 8 * 8 + lane % 4 * 2 + i % 2;
    if (row < N && token < M) y[token * N + row] = bf16(sums[i]);
  }
}
