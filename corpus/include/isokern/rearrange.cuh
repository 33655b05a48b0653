// Kernels that move elements and compute nothing. Their one aim is that every access to global memory is as
// wide as the sizes allow, and next to the neighbouring thread's.
#pragma once
#include "ragged.cuh"
#include "row.cuh"

namespace isokern {

/// For each `at` in steps of WIDTH below COUNT, stores the pack `fetch(at)` at `place(at)`. A block takes
/// BLOCK * PACKS packs, and a thread fetches all of its own before it stores any. The last may be short.
template <int COUNT, int BLOCK, int PACKS, int WIDTH, typename Fetch, typename Place>
__device__ inline void rearrange(Fetch fetch, Place place) {
  constexpr unsigned LAST = (COUNT - 1) / WIDTH * WIDTH;
  constexpr bool EXACT = COUNT % (BLOCK * PACKS * WIDTH) == 0;
  const auto at = [](int k) { return ((blockIdx.x * PACKS + k) * BLOCK + threadIdx.x) * WIDTH; };
  decltype(fetch(0u)) packs[PACKS];
  // Past the end it fetches the last pack again: a branch would make each fetch wait for the one before.
#pragma unroll
  for (int k = 0; k < PACKS; ++k) packs[k] = fetch(EXACT ? at(k) : min(at(k), LAST));
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (EXACT || at(k) < COUNT) write_up_to_end<COUNT>(place(at(k)) - at(k), at(k), packs[k]);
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
  constexpr int FULL = 16 / sizeof(T);
  // Where only narrow packs divide them, the input's rows and a result that is one run take full ones, which
  // reach past their ends.
  constexpr bool RAGGED_IN = COLUMNS != N && pack_width<T>(N) * sizeof(T) < 8;
  constexpr bool RAGGED_OUT = SKEW == 0 && ROWS == M && pack_width<T>(1ll * M * N) * sizeof(T) < 8;
  constexpr int IN = RAGGED_IN ? FULL : pack_width<T>(COLUMNS == N ? 1ll * M * N : N);
  constexpr int OUT = RAGGED_OUT ? FULL : pack_width<T>(SKEW > 0 ? SKEW : ROWS == M ? 1ll * M * N : M);
  constexpr int ACROSS = (N + COLUMNS - 1) / COLUMNS, DOWN = (M + SKEW + ROWS - 1) / ROWS;
  constexpr int PITCH = RAGGED_IN ? COLUMNS + IN : COLUMNS;
  constexpr int SIZE = (SKEW + ROWS) * PITCH;
  // Neighbouring lanes read rows that lie OUT apart. An odd number of packs between them spreads the banks.
  constexpr int PAD = OUT * PITCH % (2 * IN) == 0 ? IN : 0;
  __shared__ __align__(16) T tile[SIZE + (SKEW + ROWS) / OUT * PAD];

  const int left = blockIdx.x % ACROSS * COLUMNS, top = blockIdx.x / ACROSS % DOWN * ROWS - SKEW;
  const long long matrix = blockIdx.x / (ACROSS * DOWN) * (1ll * M * N);
  const long long count = gridDim.x / (ACROSS * DOWN) * (1ll * M * N);
  const long long source = matrix + top * (long long)N + left;
  const long long corner = matrix + left * (long long)M + top;
  const auto has_row = [&](unsigned row) { return (SKEW == 0 && M % ROWS == 0) || top + row < M; };
  const auto inside = [&](unsigned row, int column) {
    return has_row(row) && ((!RAGGED_IN && N % COLUMNS == 0) || left + column < N);
  };
  // How far before a row of the tile its first pack begins.
  const auto lead = [&](unsigned row) { return RAGGED_IN ? (unsigned(source) + row * N) % IN : 0; };

  Pack<T, IN> packs[(SIZE / IN + BLOCK - 1) / BLOCK] = {};
  each_pack_of_block<SIZE, BLOCK, IN>([&](int k, unsigned at) {
    const unsigned row = at / PITCH;
    const int column = at % PITCH - lead(row);
    const long long first = source + row * (long long)N + column;
    if (!inside(row, column)) return;
    const auto wide = [&] { return load_streamed<IN, BYTES>(x + first); };
    if constexpr (1ll * M * N % IN == 0) {
      packs[k] = wide();
    } else {
      packs[k] = load_or_gather<T, IN>(first + IN <= count, wide,
                                       [&](int i) { return x[min(first + i, count - 1)]; });
    }
  });
  issue_loads();
  each_pack_of_block<SIZE, BLOCK, IN>(
      [&](int k, unsigned at) { write_pack(tile + at + at / (OUT * PITCH) * PAD, packs[k]); });
  __syncthreads();

  const auto element = [&](unsigned row, unsigned column) {
    return tile + row * PITCH + (SKEW + ROWS > OUT ? row / OUT * PAD : 0) + lead(row) + column;
  };
  if constexpr (RAGGED_OUT) {
    const int length = ROWS * min(COLUMNS, N - left);
    each_pack_of_block<(ROWS * COLUMNS + 2 * OUT - 2) / OUT * OUT, BLOCK, OUT>([&](int, unsigned at) {
      const int first = at - unsigned(corner) % OUT;
      const auto of_run = [&](int i) {
        const unsigned place = min(max(first + i, 0), ROWS * COLUMNS - 1);
        return *element(place % ROWS, place / ROWS);
      };
      write_within(y + corner, length, first, gather_pack<T, OUT>(of_run));
    });
    return;
  }
  each_pack_of_block<ROWS * COLUMNS, BLOCK, OUT>([&](int, unsigned at) {
    const unsigned column = at / ROWS;
    const long long start = corner + column * (long long)M;
    const unsigned row = at % ROWS + (SKEW > 0 ? SKEW - (start & (SKEW - 1)) : 0);
    Pack<T, OUT> pack;
#pragma unroll
    for (int i = 0; i < OUT; ++i) {
      pack.items[i] = SKEW > 0          ? *element(row + i, column)
                      : ROWS % OUT == 0 ? element(row, column)[i * PITCH + int(lead(row + i) - lead(row))]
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
