// One wave of blocks draws the groups' tiles from a counter. With few rows to a group the time goes on
// reading the weights, and narrower tiles share that out more evenly.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0 and E <= 2048)
//@ TILE_N = tune(128 if M <= 32 * E else 256, 64, 128, 256)
//@ map_x = tma(x, box=[32, 64], swizzle=128)
//@ map_w = tma(w, box=[1, TILE_N, 64], swizzle=128)
//@ map_y = tma(y, box=[16, 64], swizzle=128)
//@ counter = scratch(i32, [1])
//@ zero(counter)
//@ constants(E, N, K, TILE_N, MAX_SHARED)
//@ launch(gemm, grid=SMS, block=384, shared=MAX_SHARED, args=[map_x, map_w, offsets, counter, map_y, y])
#include <isokern/grouped_gemm.cuh>

using namespace isokern;
using Map = const TensorMap;

extern "C" __global__ void __launch_bounds__(384, 1)
    gemm(__grid_constant__ Map x, __grid_constant__ Map w, const int* offsets, unsigned* counter,
         __grid_constant__ Map map_y, bf16* y) {
  GroupedGemm<E, N, K, TILE_N, MAX_SHARED>::run(x, w, offsets, counter, map_y, y);
}
