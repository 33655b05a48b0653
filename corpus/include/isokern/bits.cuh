// Pairs of bf16 as words, and narrower numbers unpacked into them.
#pragma once
#include <cuda_bf16.h>

namespace isokern {

/// `word & mask | background` in one instruction. With two constants the compiler would spend two on it.
__device__ inline unsigned mask_into(unsigned word, unsigned mask, unsigned background) {
#ifdef ISOKERN_HOST
  return (word & mask) | background;
#else
  asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(word) : "r"(mask), "r"(background));
  return word;
#endif
}

__device__ inline unsigned bits_of(__nv_bfloat162 pair) {
  unsigned word;
  memcpy(&word, &pair, sizeof word);
  return word;
}

__device__ inline __nv_bfloat162 pair_of(unsigned word) {
  __nv_bfloat162 pair;
  memcpy(&pair, &word, sizeof word);
  return pair;
}

/// Weights i and i + 4 of a word of eight integers, each kInt4Offset too large. They are stored with 8 added,
/// and in the fraction of a bf16 128 they count in ones.
constexpr float kInt4Offset = 128 + 8;

__device__ inline unsigned offset_int4_pair(unsigned word, int i) {
  constexpr unsigned kLowestFourBits = 0x000f000f;
  constexpr unsigned kPairOf128 = 0x43004300;
  return mask_into(word >> 4 * i, kLowestFourBits, kPairOf128);
}

/// The same less that offset, which comes off exactly.
__device__ inline __nv_bfloat162 int4_pair(unsigned word, int i) {
  return __hsub2(pair_of(offset_int4_pair(word, i)), __float2bfloat162_rn(kInt4Offset));
}

/// The same of eight f4e2m1, times 2 ^ -126. Exponent and fraction go where a bf16 has its least exponent
/// bits and its first fraction bit, which is right for subnormal numbers too. One product makes a copy for
/// that place and a copy for the sign's.
__device__ inline __nv_bfloat162 tiny_fp4_pair(unsigned word, int i) {
  constexpr unsigned kTwoCopies = 1 << 6 | 1 << 12;
  constexpr unsigned kSignsAndMagnitudes = 0x81c081c0;
  const unsigned nibbles = word >> i / 2 * 8 & 0x000f000f << i % 2 * 4;
  return pair_of(nibbles * (kTwoCopies >> i % 2 * 4) & kSignsAndMagnitudes);
}

/// Bytes i and i + 2 of a word of four f8e4m3, exactly. Placed as in tiny_fp4_pair(), they are 2 ^ 120 too
/// small. Only a NaN has all seven bits, and the carry out of those fills the rest of its exponent.
__device__ inline __nv_bfloat162 fp8_pair(unsigned word, int i) {
  constexpr unsigned kSigns = 0x80008000;
  const unsigned high_bytes = word << 8 * (1 - i);
  const unsigned magnitudes = high_bytes & 0x7f007f00;
  const unsigned carries = magnitudes + 0x01000100 & kSigns;
  const unsigned tiny = high_bytes & kSigns | magnitudes >> 4 | carries - (carries >> 4);
  return __hmul2(pair_of(tiny), __float2bfloat162_rn(0x1p120f));
}

}  // namespace isokern
