// Padding shifts each row, so aligned packs of the result come from unaligned places. But the result is just
// the input with gaps of zeros let in. A thread reads the two aligned packs around its eight elements, shifts
// them into place in registers, and opens the one gap that can fall among them.
//@ BLOCK = tune(128, 256)
//@ COUNT = numel(y)
//@ WIDTH = 8 if W >= 8 else 1
//@ PACKS = tune(2 if WIDTH == 8 else 8, 1, 4)
//@ require(COUNT < 2**31)
//@ constants(PLANES, H, W, ABOVE, BEFORE, COUNT, BLOCK, PACKS, WIDTH, HEIGHT=size(y, 1), PITCH=size(y, 2))
//@ launch(pad, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr unsigned INPUT = PLANES * H * W;
/// What the port writes and reads.
constexpr long long BYTES = 2LL * COUNT + 2LL * INPUT;

/// From a place in the result on come `kept` elements, then zeros, and the next row `resumes` places on.
struct Run {
  unsigned source;
  int kept;
  int resumes;
};

__device__ inline Run run_at(unsigned at) {
  // Counted from the first element of the plane before the first, all padding is to the right and below.
  at += (HEIGHT - ABOVE) * PITCH - BEFORE;
  const int column = at % PITCH;
  const int row = at / PITCH % HEIGHT;
  const unsigned plane = at / (PITCH * HEIGHT) - 1;
  const unsigned source = plane * (H * W) + min(row * W + min(column, W), H * W);
  const int kept = row < H ? max(W - column, 0) : 0;
  const int rows_to_next = row + 1 < H ? 1 : HEIGHT - row;
  return {source, kept, rows_to_next * PITCH - column};
}

/// The bits of a word that belong to its first `count` elements.
__device__ inline unsigned first_elements(int count) { return count >= 2 ? ~0u : count == 1 ? 0xffff : 0; }

/// Eight elements of the result: those before the gap, its zeros, and those that it has pushed along.
__device__ inline Pack<T, 8> padded_pack(const T* x, Run run) {
  using Words = Pack<unsigned, 4>;
  const auto words_around = [&](unsigned at) {
    return recast<Words>(load_up_to_end<8, INPUT, BYTES>(x, min(at / 8, (INPUT - 1) / 8) * 8));
  };
  const Words before = shifted_words<T>(words_around(run.source), words_around(run.source + 7), run.source);
  // Where rows are whole packs and start with no padding, none resumes within a pack.
  constexpr bool RESUMES = PITCH % 8 != 0 || BEFORE % 8 != 0;
  const int gap = run.resumes - run.kept;
  const Words after = !RESUMES                 ? Words{}
                      : PITCH == W && gap == 0 ? before
                                               : shifted_words<T>(Words{}, before, -gap);
  Words joined;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned early = before.items[i] & first_elements(run.kept - 2 * i);
    joined.items[i] = early | (after.items[i] & ~first_elements(run.resumes - 2 * i));
  }
  return recast<Pack<T, 8>>(joined);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1) pad(const T* x, T* y) {
  const auto fetch = [&](unsigned at) {
    const Run run = run_at(at);
    if constexpr (WIDTH == 8) {
      return padded_pack(x, run);
    } else {
      return run.kept > 0 ? load_once<WIDTH>(x + run.source) : Pack<T, WIDTH>{};
    }
  };
  rearrange<COUNT, BLOCK, PACKS, WIDTH>(fetch, [&](unsigned at) { return y + at; });
}
