// Faster than clusters because the tensor cores no longer wait while a tile is stored: it leaves through TMA
// during the first steps of the next. The tile is the narrowest that needs no more waves than the widest, and
// where tiles are too few to fill the device, a cluster splits K.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(K % 8 == 0 and N % 8 == 0)
//@ TILE_M = tune(128 if M > 64 and cdiv(M, 128) * cdiv(N, 128) > SMS // 4 else 64, 64, 128)
//@ SPLIT = tune(min(split_parts(K, cdiv(M, TILE_M) * cdiv(N, 32), 2 * SMS, 1024, 256), 2), 1, 2, 4)
//@ CHUNK = split_chunk(K, SPLIT, 64)
//@ PARTS = cdiv(K, CHUNK)
//@ CLUSTER_M = tune(2 if TILE_M == 128 and cdiv(M, 128) % 2 == 0 and PARTS == 1 else 1, 1, 2)
//@ CLUSTER_N = tune(1, 2)
//@ CLUSTER = CLUSTER_M * CLUSTER_N * PARTS
//@ DOWN = cdiv(M, CLUSTER_M * TILE_M)
//@ WAVES = cdiv(DOWN * cdiv(N, CLUSTER_N * 256), SMS // CLUSTER)
//@ require(PARTS == 1 or (CLUSTER == PARTS and WAVES == 1))
//@ TILE_N = 32 * cdiv(N, 32 * CLUSTER_N * (WAVES * (SMS // CLUSTER) // DOWN))
//@ BLOCKS = CLUSTER * cdiv(DOWN * cdiv(N, CLUSTER_N * TILE_N), WAVES)
//@ SHARED = 1024 * (113 if CLUSTER > 2 and TILE_M * TILE_N <= 8192 else 227)
//@ BOX = 64 if TILE_N % 64 == 0 else 32
//@ constants(M, N, K, TILE_M, TILE_N, CLUSTER_M, CLUSTER_N, CHUNK, BLOCKS, SHARED)
//@ map_a = tma(a, box=[TILE_M // CLUSTER_N, 64], swizzle=128)
//@ map_w = tma(w, box=[TILE_N // CLUSTER_M, 64], swizzle=128)
//@ map_c = tma(c, box=[16, BOX], swizzle=2 * BOX)
//@ launch(gemm, grid=BLOCKS, block=2 * TILE_M + 128, cluster=CLUSTER, shared=SHARED,
//@        args=[map_a, map_w, map_c])
#include <isokern/hopper_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(2 * TILE_M + 128, 1)
    gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap c) {
  HopperGemm<M, N, K, TILE_M, TILE_N, CLUSTER_M, CLUSTER_N, CHUNK, BLOCKS, SHARED>::run(a, w, c);
}
