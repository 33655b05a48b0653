// Five overlapped launches. The tokens' choices are counted into order, not sorted, and SwiGLU is applied as
// the first product's tiles leave, so the gates never reach memory.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(D % 8 == 0 and F % 8 == 0 and E <= 2048)
//@ CHOICES = T * TOP
//@ constants(TOP, E, D, F, CHOICES, MAX_SHARED)
//
// Route: a block for each expert gives its choices their rows. Then copy each token to its rows.
//@ ROUTE_BLOCK = min(1024, max(32, next_pow2(CHOICES)))
//@ ROW_BLOCK = min(256, 32 * cdiv(D, 256))
//@ constants(ROUTE_BLOCK, ROW_BLOCK)
//@ places = scratch(i32, [CHOICES])
//@ offsets = scratch(i32, [E + 1])
//@ counters = scratch(i32, [2])
//@ rows = scratch(bf16, [CHOICES, D])
//@ launch(route, grid=E, block=ROUTE_BLOCK, args=[experts, places, offsets, counters])
//@ launch(gather, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, overlap=True, args=[x, places, rows])
//
// The experts' two products. With few rows to an expert, narrower tiles share out the weights more evenly.
//@ TILE_N = tune(128 if CHOICES <= 32 * E else 256, 128, 256)
//@ constants(TILE_N)
//@ hidden = scratch(bf16, [CHOICES, F])
//@ results = scratch(bf16, [CHOICES, D])
//@ launch(gate_up, grid=SMS, block=384, shared=MAX_SHARED, overlap=True,
//@        args=[tma(rows, box=[32, 64], swizzle=128),
//@              tma(view(w_gate_up, [2 * E, F, D]), box=[1, TILE_N // 2, 64], swizzle=128),
//@              offsets, counters, tma(hidden, box=[16, 64], swizzle=128), hidden])
//@ launch(down, grid=SMS, block=384, shared=MAX_SHARED, overlap=True,
//@        args=[tma(hidden, box=[32, 64], swizzle=128), tma(w_down, box=[1, TILE_N, 64], swizzle=128),
//@              offsets, counters, tma(results, box=[16, 64], swizzle=128), results])
//
// Add up each token's results.
//@ launch(combine, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, overlap=True,
//@        args=[results, places, weights, y])
#include <isokern/grouped_gemm.cuh>

#include "_routing.cuh"

using namespace isokern;
using Map = const TensorMap;

extern "C" __global__ void __launch_bounds__(ROUTE_BLOCK)
    route(const int* experts, int* places, int* offsets, unsigned* counters) {
  let_next_start();
  if (blockIdx.x == 0 && threadIdx.x < 2) counters[threadIdx.x] = 0;
  route_choices(experts, places, offsets);
}

extern "C" __global__ void __launch_bounds__(384, 1)
    gate_up(__grid_constant__ Map rows, __grid_constant__ Map w, const int* offsets, unsigned* counters,
            __grid_constant__ Map map_hidden, bf16* hidden) {
  GroupedGemm<E, F, D, TILE_N, MAX_SHARED, true>::run(rows, w, offsets, counters, map_hidden, hidden);
}

extern "C" __global__ void __launch_bounds__(384, 1)
    down(__grid_constant__ Map hidden, __grid_constant__ Map w, const int* offsets, unsigned* counters,
         __grid_constant__ Map map_results, bf16* results) {
  GroupedGemm<E, D, F, TILE_N, MAX_SHARED>::run(hidden, w, offsets, counters + 1, map_results, results);
}
