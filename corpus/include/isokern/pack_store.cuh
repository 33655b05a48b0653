// Stores to global memory that stay whole. The compiler takes a plain store of 16 bytes apart, and does not
// always put it together again.
#pragma once
#include "pack.cuh"

namespace isokern {

/// The pack of `value(i)`, rounded to T.
template <typename T, int WIDTH, typename Value>
__device__ inline Pack<T, WIDTH> make_pack(Value value) {
  Pack<T, WIDTH> pack;
  alignas(16) unsigned char bytes[sizeof pack];
  store_pack<WIDTH>(reinterpret_cast<T*>(bytes), value);
  memcpy(&pack, bytes, sizeof pack);
  return pack;
}

template <typename T, int WIDTH>
__device__ inline void write_pack(T* to, const Pack<T, WIDTH>& pack) {
#ifndef ISOKERN_HOST
  if constexpr (sizeof pack >= 8) {
    unsigned w[sizeof pack / 4];
    memcpy(w, &pack, sizeof pack);
    if constexpr (sizeof pack == 8) {
      asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(to), "r"(w[0]), "r"(w[1]));
    } else {
#pragma unroll
      for (unsigned i = 0; i < sizeof pack / 4; i += 4) {
        asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to + i * 4 / sizeof(T)), "r"(w[i]),
                     "r"(w[i + 1]), "r"(w[i + 2]), "r"(w[i + 3]));
      }
    }
    return;
  }
#endif
  *reinterpret_cast<Pack<T, WIDTH>*>(to) = pack;
}

/// As store_pack(), for an output that this kernel does not read again.
template <int WIDTH, typename T, typename Value>
__device__ inline void store_global(T* to, Value value) {
  write_pack(to, make_pack<T, WIDTH>(value));
}

}  // namespace isokern
