// Triton's tl.rand(seed, index), which is also torch.compile's: the first word of Philox-4x32-10.
#pragma once

namespace isokern {

/// Indices must fit 32 bits. Make one for each thread, outside any loop: it holds the ten rounds' keys.
class Philox {
 public:
  __device__ explicit Philox(unsigned long long seed) {
#pragma unroll
    for (unsigned round = 0; round < kRounds; ++round) {
      key0_[round] = unsigned(seed) + round * 0x9E3779B9u;
      key1_[round] = unsigned(seed >> 32) + round * 0xBB67AE85u;
    }
  }

  /// The word at index `first + step`. A pack's elements share `first`, and with it one multiplication. The
  /// compiler drops the words that are zero, hoists those that only the seed decides, and skips the unused.
  __device__ unsigned bits(unsigned first, unsigned step = 0) const {
    unsigned c0 = 0, c1 = 0, c2 = 0, c3 = 0;
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      const unsigned long long p0 = round == 0 ? first * kFactor0 + step * kFactor0 : c0 * kFactor0;
      const unsigned long long p2 = c2 * kFactor2;
      c0 = unsigned(p2 >> 32) ^ c1 ^ key0_[round];
      c2 = unsigned(p0 >> 32) ^ c3 ^ key1_[round];
      c1 = unsigned(p2);
      c3 = unsigned(p0);
    }
    return c0;
  }

  /// In [0, 1).
  __device__ float uniform(unsigned first, unsigned step = 0) const { return to_uniform(bits(first, step)); }

  /// What exceeds() takes in the place of a probability below 1. Assign it to a constexpr.
  __host__ __device__ static constexpr unsigned threshold(float probability) {
    unsigned last_below = 0;
    for (unsigned bit = 1u << 30; bit != 0; bit /= 2) {
      if (to_uniform(last_below + bit) <= probability) last_below += bit;
    }
    return last_below + 1;
  }

  /// `uniform(first, step) > probability`, in two instructions and not five: the words that pass are a range.
  __device__ bool exceeds(unsigned threshold, unsigned first, unsigned step = 0) const {
    return bits(first, step) - threshold <= ~threshold - threshold;
  }

 private:
  static constexpr int kRounds = 10;
  static constexpr unsigned long long kFactor0 = 0xD2511F53, kFactor2 = 0xCD9E8D57;

  __host__ __device__ static constexpr float to_uniform(unsigned word) {
    return float(int(word >> 31 ? ~word : word)) * 4.6566127342e-10f;
  }

  unsigned key0_[kRounds], key1_[kRounds];
};

}  // namespace isokern
