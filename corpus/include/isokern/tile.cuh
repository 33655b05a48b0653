// A block's threads laid over a tile, with the loads and stores of a tile language. The generated CUDA ports
// are written in it; tile_reduce.cuh and tile_turn.cuh have what crosses threads.
#pragma once
#include "masked_load.cuh"
#include "tile_values.cuh"

namespace isokern::tiles {

using Caching = detail::Caching;

/// Each thread holds packs of WIDTH neighbours in a row. All sizes are powers of two. If the block has more
/// threads than the tile has packs, the others repeat the work and store nothing.
template <int ROWS, int COLUMNS, int WARPS, int WIDTH>
struct Tile {
  static constexpr int kRows = ROWS;
  static constexpr int kColumns = COLUMNS;
  static constexpr int kWarps = WARPS;
  static constexpr int kWidth = WIDTH;
  static constexpr int kThreads = 32 * WARPS;
  /// The threads side by side. A row goes to one warp where it can, since that reduces without a barrier.
  static constexpr int kWanted = kThreads / ROWS > 32 ? kThreads / ROWS : 32;
  static constexpr int kAcross = kWanted < COLUMNS / WIDTH ? kWanted : COLUMNS / WIDTH;
  static constexpr int kDown = kThreads / kAcross < ROWS ? kThreads / kAcross : ROWS;
  static constexpr int kOwnRows = ROWS / kDown;
  static constexpr int kOwnColumns = COLUMNS / kAcross;

  __device__ static int across() { return threadIdx.x % kAcross; }
  __device__ static int down() { return threadIdx.x / kAcross % kDown; }
  __device__ static bool repeats() { return kAcross * kDown < kThreads && threadIdx.x >= kAcross * kDown; }

  /// The numbers of this thread's rows, in a tile that begins at row `first`.
  __device__ __forceinline__ static auto rows(int first) {
    return generate<kOwnRows, 0>([&](int row, int) { return first + down() + row * kDown; });
  }

  __device__ __forceinline__ static auto columns(int first) {
    return Neighbours<kOwnColumns, WIDTH>{generate<0, kOwnColumns>([&](int, int column) {
      return first + across() * WIDTH + column / WIDTH * WIDTH * kAcross + column % WIDTH;
    })};
  }

  /// A value in variables of their own for each row, each column or both, to be added to.
  template <bool BY_ROW, bool BY_COLUMN, typename T>
  __device__ __forceinline__ static auto full(T value) {
    return generate<(BY_ROW ? kOwnRows : 0), (BY_COLUMN ? kOwnColumns : 0)>([&](int, int) { return value; });
  }

  /// Each aligned group of RUN columns lies side by side in memory, and has one mask. With a RUN of 0, a
  /// whole pack has one address. Narrow floats come as f32, narrow integers as i32, and what is masked as 0.
  template <int RUN = 1, Caching CACHING = Caching::reused, typename Pointers, typename Mask = bool>
  __device__ __forceinline__ static auto load(const Pointers& pointers, const Mask& mask = true) {
    return load_values<RUN, CACHING>(as_values(pointers), as_values(mask));
  }

  template <int RUN = 1, typename Pointers, typename Stored, typename Mask = bool>
  __device__ __forceinline__ static void store(const Pointers& pointers, const Stored& stored,
                                               const Mask& mask = true) {
    using T = decltype(pointee(Element<Pointers>()));
    const auto values = as_values(stored);
    for_each_run<RUN>(as_values(pointers), as_values(mask), [&](T* to, int row, int column) {
      write_pack(to, make_pack<T, RUN>([&](int i) { return values.at(row, column + i); }));
    });
  }

  template <int RUN = 1, typename Pointers, typename Added, typename Mask = bool>
  __device__ __forceinline__ static void atomic_add(const Pointers& pointers, const Added& added,
                                                    const Mask& mask = true) {
    using T = decltype(pointee(Element<Pointers>()));
    const auto values = as_values(added);
    for_each_run<RUN>(as_values(pointers), as_values(mask), [&](T* to, int row, int column) {
      add_to(to, make_pack<T, RUN>([&](int i) { return values.at(row, column + i); }));
    });
  }

  /// Which half of its shared memory the next exchange between warps takes. Taking turns saves a barrier.
  int turn = 0;

 private:
  template <typename T, int RUN>
  __device__ __forceinline__ static auto widened(const Pack<T, RUN>& pack, int i) {
    if constexpr (sizeof(T) >= 4 || kIs<T, bool>) {
      return pack.items[i];
    } else if constexpr (kIs<T, bf16> || kIs<T, f16>) {
      return pack[i];
    } else {
      return int(pack.items[i]);
    }
  }

  template <int RUN, Caching CACHING, typename Stored, int R, int C, int MASK_R, int MASK_C>
  __device__ __forceinline__ static auto load_values(const Values<Stored*, R, C>& pointers,
                                                     const Values<bool, MASK_R, MASK_C>& mask) {
    constexpr int kLoaded = RUN > 0 ? RUN : 1;
    constexpr int kServed = RUN > 0 ? RUN : WIDTH;
    using Packed = Pack<decltype(pointee(pointers.at(0, 0))), kLoaded>;
    // All are asked for before any is used, so that they are in flight together.
    const auto packs = generate<kLargest<R, MASK_R>, kLargest<C, MASK_C> / kServed>([&](int row, int pack) {
      const Stored* const from = pointers.at(row, pack * kServed);
      const bool wanted = mask.at(row, pack * kServed);
      if constexpr (MASK_R == 0 && MASK_C == 0) {
        return wanted ? detail::load_words<Packed, CACHING>(from) : Packed{};
      } else {
        return detail::load_words_if<Packed, CACHING>(from, wanted);
      }
    });
    return generate<kLargest<R, MASK_R>, kLargest<C, MASK_C>>(
        [&](int row, int column) { return widened(packs.at(row, column / kServed), column % kLoaded); });
  }

  /// Of the threads that have the same addresses, only the first writes.
  template <int RUN, typename T, int R, int C, typename Mask, typename Write>
  __device__ __forceinline__ static void for_each_run(const Values<T*, R, C>& pointers, const Mask& mask,
                                                      Write write) {
    if (repeats() || (R == 0 && down() > 0) || (C == 0 && across() > 0)) return;
#pragma unroll
    for (int row = 0; row < pointers.kRows; ++row) {
#pragma unroll
      for (int column = 0; column < pointers.kColumns; column += RUN) {
        if (mask.at(row, column)) write(pointers.at(row, column), row, column);
      }
    }
  }

  template <typename T>
  __device__ static T pointee(const T*);

  template <typename T, int RUN>
  __device__ __forceinline__ static void add_to(T* sums, const Pack<T, RUN>& pack) {
    const T* const added = pack.items;
#if __CUDA_ARCH__ >= 900 && !defined(ISOKERN_HOST)
    if constexpr (kIs<T, f32> && RUN == 4) {
      asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(sums), "f"(added[0]), "f"(added[1]),
                   "f"(added[2]), "f"(added[3])
                   : "memory");
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < RUN; ++i) {
      if constexpr (kIs<T, i64>) {
        atomicAdd(reinterpret_cast<unsigned long long*>(sums + i), static_cast<unsigned long long>(added[i]));
      } else {
        atomicAdd(sums + i, added[i]);
      }
    }
  }
};

/// Shared memory that all calls with the same size use in turn, each between two barriers. It has a spare
/// word for every 32, for those that pad their rows.
template <int BYTES>
__device__ inline void* exchange_memory() {
  __shared__ __align__(16) unsigned char memory[BYTES + BYTES / 32];
  return memory;
}

}  // namespace isokern::tiles
