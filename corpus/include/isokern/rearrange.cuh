// Kernels that move elements and compute nothing. Their one aim is that every access to global memory is as
// wide as the sizes allow, and next to the neighbouring thread's.
#pragma once
#include "pack.cuh"
#include "row.cuh"

namespace isokern {

template <int WIDTH, typename T>
__device__ inline Pack<T, WIDTH> get_shared(const T* from) {
  Pack<T, WIDTH> pack;
  const auto word = *reinterpret_cast<const typename detail::WordOf<sizeof pack>::Type*>(from);
  memcpy(&pack, &word, sizeof pack);
  return pack;
}

/// For each `at` in steps of WIDTH below COUNT, stores the pack `fetch(at)` at `place(at)`. A block takes
/// BLOCK * PACKS packs, and a thread fetches all of its own before it stores any.
template <int COUNT, int BLOCK, int PACKS, int WIDTH, typename Fetch, typename Place>
__device__ inline void rearrange(Fetch fetch, Place place) {
  static_assert(COUNT % WIDTH == 0);
  constexpr bool EXACT = COUNT % (BLOCK * PACKS * WIDTH) == 0;
  const auto at = [](int k) { return ((blockIdx.x * PACKS + k) * BLOCK + threadIdx.x) * WIDTH; };
  decltype(fetch(0u)) packs[PACKS];
  // Past the end it fetches the last pack again: a branch would make each fetch wait for the one before.
#pragma unroll
  for (int k = 0; k < PACKS; ++k) packs[k] = fetch(EXACT ? at(k) : min(at(k), unsigned(COUNT - WIDTH)));
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (EXACT || at(k) < COUNT) write_pack(place(at(k)), packs[k]);
  }
}

/// Calls `visit(k, at)` for this thread's k-th pack of a block's COUNT elements.
template <int COUNT, int BLOCK, int WIDTH, typename Visit>
__device__ inline void each_pack_of_block(Visit visit) {
#pragma unroll
  for (int k = 0; k * BLOCK * WIDTH < COUNT; ++k) {
    const unsigned at = (k * BLOCK + threadIdx.x) * WIDTH;
    if ((k + 1) * BLOCK * WIDTH <= COUNT || at < COUNT) visit(k, at);
  }
}

/// Transposes one ROWS x COLUMNS tile of a batch of M x N matrices through shared memory, with one block for
/// each tile. A tile that spans a whole side is one run of memory, and moves in full packs however odd that
/// side is. Any other side of a tile must be a multiple of 16 bytes.
///
/// Where the result's rows do not start on a 32-byte sector, SKEW is a sector's elements. Each column of the
/// tile then slides up until it does, so that no sector is written by two blocks, and M + SKEW rows are
/// tiled.
template <int M, int N, int ROWS, int COLUMNS, int BLOCK, long long BYTES, int SKEW = 0, typename T>
__device__ inline void transpose_tile(const T* x, T* y) {
  constexpr int IN = pack_width<T>(COLUMNS == N ? 1ll * M * N : N);
  constexpr int OUT = pack_width<T>(SKEW > 0 ? SKEW : ROWS == M ? 1ll * M * N : M);
  constexpr int ACROSS = (N + COLUMNS - 1) / COLUMNS, DOWN = (M + SKEW + ROWS - 1) / ROWS;
  constexpr int SIZE = (SKEW + ROWS) * COLUMNS;
  // Neighbouring lanes read rows that lie OUT apart. An odd number of packs between them spreads the banks.
  constexpr int PAD = OUT * COLUMNS % (2 * IN) == 0 ? IN : 0;
  __shared__ __align__(16) T tile[SIZE + (SKEW + ROWS) / OUT * PAD];

  const int left = blockIdx.x % ACROSS * COLUMNS, top = blockIdx.x / ACROSS % DOWN * ROWS - SKEW;
  const long long matrix = blockIdx.x / (ACROSS * DOWN) * (1ll * M * N);
  const long long corner = matrix + left * (long long)M + top;
  x += matrix + top * (long long)N + left;
  const auto inside = [&](unsigned row, unsigned column) {
    return ((SKEW == 0 && M % ROWS == 0) || top + row < M) && (N % COLUMNS == 0 || left + column < N);
  };

  Pack<T, IN> packs[(SIZE / IN + BLOCK - 1) / BLOCK] = {};
  each_pack_of_block<SIZE, BLOCK, IN>([&](int k, unsigned at) {
    const unsigned row = at / COLUMNS, column = at % COLUMNS;
    if (inside(row, column)) packs[k] = load_streamed<IN, BYTES>(x + row * (long long)N + column);
  });
  issue_loads();
  each_pack_of_block<SIZE, BLOCK, IN>(
      [&](int k, unsigned at) { write_pack(tile + at + at / (OUT * COLUMNS) * PAD, packs[k]); });
  __syncthreads();

  const auto element = [&](unsigned row, unsigned column) {
    return tile + row * COLUMNS + (SKEW + ROWS > OUT ? row / OUT * PAD : 0) + column;
  };
  each_pack_of_block<ROWS * COLUMNS, BLOCK, OUT>([&](int, unsigned at) {
    const unsigned column = at / ROWS;
    const long long start = corner + column * (long long)M;
    const unsigned row = at % ROWS + (SKEW > 0 ? SKEW - (start & (SKEW - 1)) : 0);
    Pack<T, OUT> pack;
#pragma unroll
    for (int i = 0; i < OUT; ++i) {
      pack.items[i] = SKEW > 0          ? *element(row + i, column)
                      : ROWS % OUT == 0 ? element(row, column)[i * COLUMNS]
                                        : *element((at + i) % ROWS, (at + i) / ROWS);
    }
    if (inside(row, column) && (SKEW == 0 || inside(row + OUT - 1, column))) {
      write_pack(y + start + row, pack);
    } else if constexpr (SKEW > 0) {
      for (int i = 0; i < OUT; ++i) {
        if (inside(row + i, column)) y[start + row + i] = pack.items[i];
      }
    }
  });
}

}  // namespace isokern
