// Loads and stores of several elements at once. A warp that moves 16 bytes a thread needs a quarter of the
// instructions, and has four times the bytes in flight, of one that moves a float each.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "math.cuh"

namespace isokern {

template <typename T>
constexpr bool kIsBf16 = false;
template <>
constexpr bool kIsBf16<__nv_bfloat16> = true;

/// WIDTH neighbouring elements, moved in accesses of up to 16 bytes.
template <typename T, int WIDTH>
struct alignas(sizeof(T) * WIDTH < 16 ? sizeof(T) * WIDTH : 16) Pack {
  T items[WIDTH];

  __device__ float operator[](int i) const {
    if constexpr (kIsBf16<T> && WIDTH > 1) {
      // A bf16 is the top half of a float, so either half of a word widens in one instruction.
      unsigned word;
      memcpy(&word, &items[i & ~1], sizeof word);
      return __uint_as_float(i % 2 == 0 ? word << 16 : word & 0xffff0000);
    } else {
      return float(items[i]);
    }
  }
};

/// The widest pack, of at most 16 bytes, that a row of this length is a multiple of.
template <typename T>
__host__ __device__ constexpr int pack_width(long long length) {
  int width = 16 / sizeof(T);
  while (length % width != 0) width /= 2;
  return width;
}

namespace detail {
template <int BYTES>
struct WordOf {
  using Type = uint4;
};
template <>
struct WordOf<8> {
  using Type = uint2;
};
template <>
struct WordOf<4> {
  using Type = unsigned;
};
template <>
struct WordOf<2> {
  using Type = unsigned short;
};
template <>
struct WordOf<1> {
  using Type = unsigned char;
};

enum class Caching { reused, once, plain };

/// In assembly for the reason that store_word() gives.
template <typename Word>
__device__ inline Word load_word(const Word* from) {
#ifndef ISOKERN_HOST
  if constexpr (sizeof(Word) >= 8) {
    Word word;
    if constexpr (sizeof word == 8) {
      asm volatile("ld.global.v2.b32 {%0, %1}, [%2];" : "=r"(word.x), "=r"(word.y) : "l"(from));
    } else {
      asm volatile("ld.global.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                   : "l"(from));
    }
    return word;
  }
#endif
  return *from;
}

template <typename Packed, Caching CACHING>
__device__ inline Packed load_words(const void* from) {
  using Word = typename WordOf<sizeof(Packed)>::Type;
  Word words[sizeof(Packed) / sizeof(Word)];
#pragma unroll
  for (unsigned i = 0; i < sizeof(Packed) / sizeof(Word); ++i) {
    const Word* word = static_cast<const Word*>(from) + i;
    words[i] = CACHING == Caching::once     ? __ldcs(word)
               : CACHING == Caching::reused ? __ldg(word)
                                            : load_word(word);
  }
  Packed pack;
  memcpy(&pack, words, sizeof pack);
  return pack;
}
}  // namespace detail

/// For what many threads read, such as weights: it stays in L1.
template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> load_reused(const T* from) {
  return detail::load_words<Pack<T, WIDTH>, detail::Caching::reused>(from);
}

/// For what is read once: the caches drop it first, and keep what is still needed.
template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> load_once(const T* from) {
  return detail::load_words<Pack<T, WIDTH>, detail::Caching::once>(from);
}

/// Evict-first loads leave L2 to the output, which pays while much of the output fits there. In a longer
/// stream they cost up to a tenth. The two were level at this many bytes, read and written, on an H200.
constexpr long long kShortStreamBytes = 72'000'000;

/// For what is read once by a kernel that also writes, and moves BYTES in all.
template <int WIDTH, long long BYTES, typename T>
__device__ inline Pack<T, WIDTH> load_streamed(const T* from) {
  constexpr auto kCaching = BYTES <= kShortStreamBytes ? detail::Caching::once : detail::Caching::plain;
  return detail::load_words<Pack<T, WIDTH>, kCaching>(from);
}

template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> get_shared(const T* from) {
  Pack<T, WIDTH> pack;
  const auto word = *reinterpret_cast<const typename detail::WordOf<sizeof pack>::Type*>(from);
  memcpy(&pack, &word, sizeof pack);
  return pack;
}

/// NaN if any element is.
template <typename T, int WIDTH>
__device__ inline float pack_maximum(const Pack<T, WIDTH>& pack) {
  if constexpr (kIsBf16<T> && WIDTH > 1) {
    // A maximum needs no rounding, so two are taken at a time in bf16 itself.
    __nv_bfloat162 pairs[WIDTH / 2];
    memcpy(pairs, &pack, sizeof pack);
#pragma unroll
    for (int i = 1; i < WIDTH / 2; ++i) pairs[0] = __hmax2_nan(pairs[0], pairs[i]);
    return max_or_nan(__low2float(pairs[0]), __high2float(pairs[0]));
  } else {
    float top = pack[0];
#pragma unroll
    for (int i = 1; i < WIDTH; ++i) top = max_or_nan(top, pack[i]);
    return top;
  }
}

/// The first place at which a pack has `top`, its pack_maximum(); 0 if there is none.
template <typename T, int WIDTH>
__device__ inline int place_of_maximum(const Pack<T, WIDTH>& pack, float top) {
  int place = 0;
#pragma unroll
  for (int i = WIDTH - 1; i >= 0; --i) place = pack[i] == top || pack[i] != pack[i] ? i : place;
  return place;
}

/// Asks L2 for this thread's share of an array, without waiting: one line for each thread along x of the
/// grid.
template <typename T>
__device__ inline void prefetch_share(const T* array, long long count) {
#ifndef ISOKERN_HOST
  const long long at = (threadIdx.x * (long long)gridDim.x + blockIdx.x) * (128 / sizeof(T));
  if (at < count) asm volatile("prefetch.global.L2 [%0];" ::"l"(array + at));
#endif
}

/// The pack of `value(i)`, rounded to T.
template <typename T, int WIDTH, typename Value>
__device__ inline Pack<T, WIDTH> make_pack(Value value) {
  Pack<T, WIDTH> pack;
  if constexpr (kIsBf16<T> && WIDTH > 1) {
    // One instruction rounds two.
#pragma unroll
    for (int i = 0; i < WIDTH; i += 2) {
      const __nv_bfloat162 pair = __floats2bfloat162_rn(value(i), value(i + 1));
      memcpy(&pack.items[i], &pair, sizeof pair);
    }
  } else {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) pack.items[i] = T(value(i));
  }
  return pack;
}

namespace detail {
template <typename Word>
__device__ inline void store_word(Word* to, Word word) {
#ifndef ISOKERN_HOST
  // The compiler takes a plain wide store apart, and does not always put it together again. It knows where
  // a pointer leads, so the test costs nothing.
  if constexpr (sizeof word >= 8) {
    if (__isGlobal(to)) {
      if constexpr (sizeof word == 8) {
        asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(to), "r"(word.x), "r"(word.y) : "memory");
      } else {
        asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(word.x), "r"(word.y),
                     "r"(word.z), "r"(word.w)
                     : "memory");
      }
      return;
    }
  }
#endif
  *to = word;
}
}  // namespace detail

/// To global or shared memory.
template <typename T, int WIDTH>
__device__ inline void write_pack(T* to, const Pack<T, WIDTH>& pack) {
  using Word = typename detail::WordOf<sizeof pack>::Type;
  Word words[sizeof pack / sizeof(Word)];
  memcpy(words, &pack, sizeof pack);
#pragma unroll
  for (unsigned i = 0; i < sizeof pack / sizeof(Word); ++i)
    detail::store_word(reinterpret_cast<Word*>(to) + i, words[i]);
}

/// Stores `value(i)` for each element of a pack, rounded to T.
template <int WIDTH, typename T, typename Value>
__device__ inline void store_pack(T* to, Value value) {
  write_pack(to, make_pack<T, WIDTH>(value));
}

}  // namespace isokern
