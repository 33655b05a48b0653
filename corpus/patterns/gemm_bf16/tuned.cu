// Faster than clusters because the tensor cores no longer wait while a tile is stored: it leaves during the
// first steps of the next. The tile is the narrowest that needs no more waves than the widest, and half as
// high if that fits the waves better. Where tiles are too few to fill the device, a cluster splits K.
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
// Split K in two if it is deep, and even small tiles would leave half of the device idle.
//@ SMALL_TILES = cdiv(M, 64) * cdiv(N, 128)
//@ SPLIT = tune(min(split_parts(K, SMALL_TILES, SMS // 2, min_k=2048, min_part=512), 2), 1, 2)
//@ CHUNK = split_chunk(K, SPLIT, STEP)
//@ PARTS = cdiv(K, CHUNK)
//@ TILES_PER_WAVE = SMS // PARTS
//
// For tiles 64 and 128 high: the waves that the widest need, and the narrowest that need no more.
//@ WAVES_64 = cdiv(cdiv(M, 64) * cdiv(N, WIDEST), TILES_PER_WAVE)
//@ ACROSS_64 = WAVES_64 * TILES_PER_WAVE // cdiv(M, 64)
//@ WIDTH_64 = GRAIN * cdiv(N, GRAIN * ACROSS_64)
//@ WAVES_128 = cdiv(cdiv(M, 128) * cdiv(N, WIDEST), TILES_PER_WAVE)
//@ ACROSS_128 = WAVES_128 * TILES_PER_WAVE // cdiv(M, 128)
//@ WIDTH_128 = GRAIN * cdiv(N, GRAIN * ACROSS_128)
//
// Take the height that leaves a block less to do. A low tile loads more for each sum, so it must win clearly.
//@ LOW_TILE_COST = 1.06
//@ WORK_64 = LOW_TILE_COST * WAVES_64 * 64 * WIDTH_64
//@ WORK_128 = WAVES_128 * 128 * WIDTH_128
//@ TILE_M = tune(64 if WORK_64 < WORK_128 else 128, 64, 128)
//@ TILE_N = WIDTH_64 if TILE_M == 64 else WIDTH_128
//@ WAVES = WAVES_64 if TILE_M == 64 else WAVES_128
//
// In a large product, a cluster stacks two tiles that share their loads of w. It cannot split K as well.
//@ STACK = tune(2 if WAVES > 1 and TILE_M == 128 and cdiv(M, 128) % 2 == 0 else 1, 1, 2)
//@ require(PARTS == 1 or (STACK == 1 and WAVES == 1))
//@ STACKS = cdiv(M, STACK * TILE_M) * cdiv(N, TILE_N)
//@ CLUSTER = PARTS * STACK
//
// The boxes that TMA copies, as hopper_gemm.cuh asks for them. Each is swizzled over the bytes of its row.
//@ BOX = 64 if TILE_N % 64 == 0 else 32
//@ map_a = tma(a, box=[min(M, TILE_M), STEP], swizzle=2 * STEP)
//@ map_w = tma(w, box=[TILE_N // STACK, STEP], swizzle=2 * STEP)
//@ map_c = tma(c, box=[16, BOX], swizzle=2 * BOX)
//
// Multiply, with blocks that stay for all the waves. Each has a warpgroup for every 64 rows, and one to load.
//@ BLOCKS = CLUSTER * cdiv(STACKS, WAVES)
//@ BLOCK = 128 * (TILE_M // 64 + 1)
//@ SHARED = MAX_SHARED
//@ constants(M, N, K, TILE_M, TILE_N, STACK, CHUNK, BLOCKS, BLOCK, SHARED)
//@ launch(gemm, grid=BLOCKS, block=BLOCK, cluster=CLUSTER, shared=SHARED, args=[map_a, map_w, map_c])
#include <isokern/hopper_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap c) {
  HopperGemm<M, N, K, TILE_M, TILE_N, STACK, CHUNK, BLOCKS, SHARED>::run(a, w, c);
}
