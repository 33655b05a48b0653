// Wide accesses at odd sizes. A pack must be aligned, so where a run of elements is not a whole number of
// packs, those at its ends hang over. Only they go element by element.
#pragma once
#include "inline.cuh"
#include "pack.cuh"

namespace isokern {

/// The most aligned packs that a run can touch, where runs of this length follow one another.
__host__ __device__ constexpr int packs_over(int length, int width) {
  const int granule = (length | width) & -(length | width);
  return (width - granule + length + width - 1) / width;
}

/// The pack of the elements `element(i)`.
template <typename T, int WIDTH, typename Element>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> gather_pack(Element element) {
  Pack<T, WIDTH> pack;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) pack.items[i] = element(i);
  return pack;
}

/// The pack `wide()` if it `is_whole`, or else that of the elements `element(i)`.
///
/// Any later instruction that names the wide load's registers waits for it, even one that is switched off. So
/// that load comes last, and the two meet as words. The empty assembly keeps the compiler to both.
template <typename T, int WIDTH, typename Wide, typename Element>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> load_or_gather(bool is_whole, Wide wide, Element element) {
  Pack<T, WIDTH> pack;
  unsigned words[(sizeof pack + 3) / 4] = {};
  if (!is_whole) {
    pack = gather_pack<T, WIDTH>(element);
    memcpy(words, &pack, sizeof pack);
  }
  unsigned is_wide = is_whole;
#ifndef ISOKERN_HOST
#pragma unroll
  for (unsigned& word : words) asm volatile("" : "+r"(word), "+r"(is_wide));
#endif
  if (is_wide) {
    pack = wide();
    memcpy(words, &pack, sizeof pack);
  }
#ifndef ISOKERN_HOST
#pragma unroll
  for (unsigned& word : words) asm("" : "+r"(word));
#endif
  memcpy(&pack, words, sizeof pack);
  return pack;
}

/// The aligned pack at `at` of an array of COUNT, with zeros past its end. `wide()` loads it if it is whole.
template <int WIDTH, long long COUNT, typename T, typename Index, typename Wide>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> load_up_to_end(const T* array, Index at, Wide wide) {
  constexpr int LEFT_OVER = COUNT % WIDTH;
  constexpr long long WHOLE = COUNT - LEFT_OVER;
  if constexpr (LEFT_OVER == 0) {
    return wide();
  } else {
    const auto element = [&](int i) { return i < LEFT_OVER ? array[WHOLE + i] : T(); };
    return load_or_gather<T, WIDTH>(at != Index(WHOLE), wide, element);
  }
}

/// The same through load_streamed().
template <int WIDTH, long long COUNT, long long BYTES, typename T, typename Index>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> load_up_to_end(const T* array, Index at) {
  return load_up_to_end<WIDTH, COUNT>(array, at, [&] { return load_streamed<WIDTH, BYTES>(array + at); });
}

/// Writes what lies before the end of an array of COUNT, of its aligned pack at `at`.
template <long long COUNT, typename T, int WIDTH, typename Index>
__device__ ISOKERN_INLINE inline void write_up_to_end(T* array, Index at, const Pack<T, WIDTH>& pack) {
  constexpr int LEFT_OVER = COUNT % WIDTH;
  constexpr long long WHOLE = COUNT - LEFT_OVER;
  if (LEFT_OVER == 0 || at != Index(WHOLE)) return write_pack(array + at, pack);
#pragma unroll
  for (int i = 0; i < LEFT_OVER; ++i) array[WHOLE + i] = pack.items[i];
}

/// Writes what lies within a run, of the aligned pack at `run + column`. `column` may be negative.
template <typename T, int WIDTH>
__device__ ISOKERN_INLINE inline void write_within(T* run, int length, int column,
                                                   const Pack<T, WIDTH>& pack) {
  if (column >= 0 && column + WIDTH <= length) return write_pack(run + column, pack);
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (unsigned(column + i) < length) run[column + i] = pack.items[i];
  }
}

/// The same for one of several runs of LENGTH that follow one another.
template <int LENGTH, typename T, int WIDTH>
__device__ ISOKERN_INLINE inline void write_within(T* run, int column, const Pack<T, WIDTH>& pack) {
  if (LENGTH % WIDTH == 0) return write_pack(run + column, pack);
  write_within(run, LENGTH, column, pack);
}

/// The bits of a pack as another.
template <typename To, typename From>
__device__ ISOKERN_INLINE inline To recast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Of two neighbouring packs of T, given as words, a pack's worth from the element `first` on, which counts
/// modulo their width. Registers cannot be indexed, so it shifts by each bit of `first` in turn.
template <typename T, int WORDS>
__device__ ISOKERN_INLINE inline Pack<unsigned, WORDS> shifted_words(const Pack<unsigned, WORDS>& low,
                                                                     const Pack<unsigned, WORDS>& high,
                                                                     unsigned first) {
  unsigned words[2 * WORDS];
  memcpy(words, &low, sizeof low);
  memcpy(words + WORDS, &high, sizeof high);
#pragma unroll
  for (int step = WORDS / 2; step > 0; step /= 2) {
#pragma unroll
    for (int i = 0; i < WORDS + step; ++i) {
      // Both are read first, or clang would choose between their addresses, in local memory.
      const unsigned kept = words[i], moved = words[i + step];
      words[i] = first & (4 * step / sizeof(T)) ? moved : kept;
    }
  }
  const unsigned four_bytes_from_there =
      sizeof(T) == 2 ? (first % 2 == 0 ? 0x3210 : 0x5432) : 0x3210 + 0x1111 * (first % 4);
  Pack<unsigned, WORDS> shifted;
#pragma unroll
  for (int i = 0; i < WORDS; ++i)
    shifted.items[i] = sizeof(T) < 4 ? __byte_perm(words[i], words[i + 1], four_bytes_from_there) : words[i];
  return shifted;
}

/// As load_reused(), from any address. The 2 * WIDTH elements from there on must exist.
template <int WIDTH, typename T>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> load_unaligned(const T* from) {
  const unsigned first = reinterpret_cast<unsigned long long>(from) / sizeof(T) % WIDTH;
  constexpr int WORDS = WIDTH * sizeof(T) / 4;
  const unsigned* words = reinterpret_cast<const unsigned*>(from - first);
  return recast<Pack<T, WIDTH>>(
      shifted_words<T>(load_reused<WORDS>(words), load_reused<WORDS>(words + WORDS), first));
}

/// The pack from `column` on of a vector of LENGTH that repeats without end. `column` is below LENGTH.
template <int WIDTH, long long LENGTH, typename T>
__device__ ISOKERN_INLINE inline Pack<T, WIDTH> load_repeating(const T* vector, unsigned column) {
  if constexpr (LENGTH % WIDTH == 0) {
    return load_reused<WIDTH>(vector + column);
  } else {
    return load_or_gather<T, WIDTH>(
        column + 2 * WIDTH <= LENGTH, [&] { return load_unaligned<WIDTH>(vector + column); },
        [&](int i) { return vector[(column + i) % unsigned(LENGTH)]; });
  }
}

}  // namespace isokern
