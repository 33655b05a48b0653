// A row of the result is R rows of the input, interleaved. A thread reads just enough of each to interleave
// into whole packs. Where that is several packs, as for R = 3, they pass through shared memory, so that
// neighbouring threads still store neighbouring packs.
//@ BLOCK = tune(128, 256)
//@ PER_THREAD = tune(16, 8, 32)
//@ WIDTH = min(W & -W, cdiv(8, R & -R))
//@ RUNS = cdiv(PER_THREAD, R * WIDTH)
//@ COUNT = numel(y)
//@ require(COUNT < 2**31 and R <= 8)
//@ constants(R, H, W, COUNT, BLOCK, WIDTH, RUNS)
//@ launch(shuffle, grid=cdiv(COUNT, BLOCK * RUNS * R * WIDTH), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int RUN = R * WIDTH, OUT = pack_width<T>(RUN), TILE = BLOCK * RUNS * RUN;

extern "C" __global__ void __launch_bounds__(BLOCK, 1) shuffle(const T* x, T* y) {
  const unsigned first = blockIdx.x * TILE;
  Pack<T, WIDTH> packs[RUNS][R];
  each_pack_of_block<TILE, BLOCK, RUN>([&](int k, unsigned at) {
    const unsigned pixel = min(first + at, unsigned(COUNT - RUN)) / R, row = pixel / W;
    const T* source = x + ((row / (H * R) * R + row % R) * R * H + row / R % H) * W + pixel % W;
#pragma unroll
    for (int j = 0; j < R; ++j) packs[k][j] = load_streamed<WIDTH, 4ll * COUNT>(source + j * H * W);
  });

  constexpr bool STAGED = RUN > OUT;
  __shared__ __align__(16) T tile[STAGED ? TILE : 1];
  each_pack_of_block<TILE, BLOCK, RUN>([&](int k, unsigned at) {
#pragma unroll
    for (int start = 0; start < RUN; start += OUT) {
      Pack<T, OUT> pack;
#pragma unroll
      for (int i = 0; i < OUT; ++i) pack.items[i] = packs[k][(start + i) % R].items[(start + i) / R];
      if (STAGED) write_pack(tile + at + start, pack);
      if (!STAGED && first + at < COUNT) write_pack(y + first + at, pack);
    }
  });
  if constexpr (STAGED) {
    __syncthreads();
    each_pack_of_block<TILE, BLOCK, OUT>([&](int, unsigned at) {
      if (first + at < COUNT) write_pack(y + first + at, get_shared<OUT>(tile + at));
    });
  }
}
