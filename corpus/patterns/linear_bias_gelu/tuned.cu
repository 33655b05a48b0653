// The last rung of gemm_bf16, in which a finished tile waits in registers while the next is multiplied. GELU
// is applied there, by units that the tensor cores leave idle, so it costs next to nothing.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//
// The tensor cores take a tile of up to 256 columns, in multiples of 32, through 64 of K in each step.
//@ WIDEST = 256
//@ GRAIN = 32
//@ STEP = 64
//
// A tile is 128 high unless such tiles would be few, and the narrowest that needs no more waves than the
// widest.
//@ SQUARE_TILES = cdiv(M, 128) * cdiv(N, 128)
//@ TILE_M = tune(128 if M > 64 and SQUARE_TILES > SMS // 4 else 64, 64, 128)
//@ DOWN = cdiv(M, TILE_M)
//@ WAVES = cdiv(DOWN * cdiv(N, WIDEST), SMS)
//@ ACROSS = WAVES * SMS // DOWN
//@ TILE_N = GRAIN * cdiv(N, GRAIN * ACROSS)
//
// In a large product, a cluster stacks two tiles that share their loads of w.
//@ STACK = tune(2 if WAVES > 1 and TILE_M == 128 and DOWN % 2 == 0 else 1, 1, 2)
//@ STACKS = cdiv(M, STACK * TILE_M) * cdiv(N, TILE_N)
//
// The boxes that TMA copies, as hopper_gemm.cuh asks for them. Each is swizzled over the bytes of its row.
//@ BOX = 64 if TILE_N % 64 == 0 else 32
//@ map_x = tma(x, box=[min(M, TILE_M), STEP], swizzle=2 * STEP)
//@ map_w = tma(w, box=[TILE_N // STACK, STEP], swizzle=2 * STEP)
//@ map_y = tma(y, box=[16, BOX], swizzle=2 * BOX)
//
// Multiply, with blocks that stay for all the waves. Each has a warpgroup for every 64 rows, and one to load.
//@ BLOCKS = STACK * cdiv(STACKS, WAVES)
//@ BLOCK = 128 * (TILE_M // 64 + 1)
//@ SHARED = MAX_SHARED
//@ constants(M, N, K, TILE_M, TILE_N, STACK, BLOCKS, BLOCK, SHARED, CHUNK=STEP * cdiv(K, STEP))
//@ launch(linear_bias_gelu, grid=BLOCKS, block=BLOCK, cluster=STACK, shared=SHARED,
//@        args=[map_x, map_w, map_y, bias])
#include <isokern/hopper_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    linear_bias_gelu(const __grid_constant__ TensorMap x, const __grid_constant__ TensorMap w,
                     const __grid_constant__ TensorMap y, const bf16* bias) {
  HopperGemm<M, N, K, TILE_M, TILE_N, STACK, CHUNK, BLOCKS, SHARED, Epilogue::kBiasGelu>::run(x, w, y, bias);
}
