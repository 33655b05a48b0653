// A load that some threads leave out. Behind an `if`, each of several loads would wait for the one before it;
// as instructions with a predicate they are all in flight together.
#pragma once
#include "pack.cuh"

namespace isokern::detail {

#ifndef ISOKERN_HOST
// An instruction's qualifiers must be written out in the source.
#define ISOKERN_LOAD_IF(ordered, qualifier)                            \
  if constexpr (BYTES == 16) {                                         \
    ISOKERN_PREDICATED(ordered, qualifier ".v4.b32 {%0, %1, %2, %3}"); \
  } else if constexpr (BYTES == 8) {                                   \
    ISOKERN_PREDICATED(ordered, qualifier ".v2.b32 {%0, %1}");         \
  } else if constexpr (BYTES == 4) {                                   \
    ISOKERN_PREDICATED(ordered, qualifier ".b32 %0");                  \
  } else if constexpr (BYTES == 2) {                                   \
    ISOKERN_PREDICATED(ordered, qualifier ".u16 %0");                  \
  } else {                                                             \
    ISOKERN_PREDICATED(ordered, qualifier ".u8 %0");                   \
  }

#define ISOKERN_PREDICATED(ordered, rest)                                         \
  asm ordered("{.reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global" rest ", [%4];}" \
              : "+r"(words.x), "+r"(words.y), "+r"(words.z), "+r"(words.w)        \
              : "l"(from), "r"(int(wanted)))

template <int BYTES, Caching CACHING>
__device__ __forceinline__ uint4 load_bytes_if(const void* from, bool wanted) {
  uint4 words{};
  if constexpr (CACHING == Caching::once) {
    ISOKERN_LOAD_IF(, ".cs.nc")
  } else if constexpr (CACHING == Caching::reused) {
    ISOKERN_LOAD_IF(, ".nc")
  } else {
    ISOKERN_LOAD_IF(volatile, "")
  }
  return words;
}

#undef ISOKERN_LOAD_IF
#undef ISOKERN_PREDICATED
#endif

/// A pack of up to 16 bytes, or zeros.
template <typename Packed, Caching CACHING>
__device__ __forceinline__ Packed load_words_if(const void* from, bool wanted) {
  static_assert(sizeof(Packed) <= 16);
#ifdef ISOKERN_HOST
  return wanted ? load_words<Packed, CACHING>(from) : Packed{};
#else
  const uint4 words = load_bytes_if<sizeof(Packed), CACHING>(from, wanted);
  Packed pack;
  memcpy(&pack, &words, sizeof pack);
  return pack;
#endif
}

}  // namespace isokern::detail
