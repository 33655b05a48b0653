// For GPUs other than Hopper: gemm_bf16's `mma` rung, in which each block first looks for its group.
//@ require(ARCH >= 80)
//@ require(K % 8 == 0 and N % 2 == 0)
//@ TILE_M = tune(32 if M <= 32 * E else 128, 32, 64, 128)
//@ TILE_N = 128
//@ constants(E, M, N, K, TILE_M, TILE_N)
//@ launch(gemm, grid=(M // TILE_M + E) * cdiv(N, TILE_N), block=128, shared=3 * (TILE_M + TILE_N) * 128,
//@        args=[x, w, offsets, y])
#include <isokern/portable_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(128)
    gemm(const bf16* x, const bf16* w, const int* offsets, bf16* y) {
  portable_grouped<E, M, N, K, TILE_M, TILE_N>(x, w, offsets, y);
}
