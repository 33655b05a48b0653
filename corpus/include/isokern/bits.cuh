#pragma once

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

}  // namespace isokern
