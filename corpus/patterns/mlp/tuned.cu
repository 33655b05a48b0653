// Two products of gemm_bf16's last rung, each with its epilogue. The second starts early and asks for its
// weights while the first still runs. It is narrow and deep, so a cluster often splits its depth.
//@ gpu_only()
//@ defer_to(mma, when=ARCH != 90)
//@ arch(sm_90a)
//@ require(D % 8 == 0)
//@ H = 4 * D
//@ hidden = scratch(bf16, [M, H])
//
// The tensor cores take a tile of up to 256 columns, in multiples of 32, through a depth of 64 in each step.
//@ WIDEST = 256
//@ GRAIN = 32
//@ STEP = 64
//
// Both products have tiles of one height, which is 128 unless such tiles would be few. A block has a
// warpgroup for every 64 rows, and one to load.
//@ SQUARE_TILES = cdiv(M, 128) * cdiv(H, 128)
//@ TILE_M = tune(128 if M > 64 and SQUARE_TILES > SMS // 4 else 64, 64, 128)
//@ ROWS = cdiv(M, TILE_M)
//@ BLOCK = 128 * (TILE_M // 64 + 1)
//@ SHARED = MAX_SHARED
//@ constants(M, D, H, TILE_M, BLOCK, SHARED)
//
// Project up, add the bias and apply GELU, in the narrowest tiles that need no more waves than the widest.
//@ UP_WAVES = cdiv(ROWS * cdiv(H, WIDEST), SMS)
//@ UP_ACROSS = UP_WAVES * SMS // ROWS
//@ UP_N = GRAIN * cdiv(H, GRAIN * UP_ACROSS)
//@ UP_BLOCKS = cdiv(ROWS * cdiv(H, UP_N), UP_WAVES)
//@ UP_BOX = 64 if UP_N % 64 == 0 else 32
//@ constants(UP_N, UP_BLOCKS, UP_CHUNK=STEP * cdiv(D, STEP))
//@ launch(up, grid=UP_BLOCKS, block=BLOCK, shared=SHARED,
//@        args=[tma(x, box=[min(M, TILE_M), STEP], swizzle=2 * STEP),
//@              tma(w_up, box=[UP_N, STEP], swizzle=2 * STEP),
//@              tma(hidden, box=[16, UP_BOX], swizzle=2 * UP_BOX), bias_up])
//
// Split the second product's depth where its widest tiles would leave half of the device idle.
//@ WIDE_TILES = ROWS * cdiv(D, WIDEST)
//@ MOST_PARTS = 4 if M <= 64 else 2
//@ SPLIT = tune(min(split_parts(H, WIDE_TILES, SMS // 2, min_k=1024, min_part=256), MOST_PARTS), 1, 2)
//@ CHUNK = split_chunk(H, SPLIT, STEP)
//@ PARTS = cdiv(H, CHUNK)
//@ TILES_PER_WAVE = SMS // PARTS
//
// Project down and add the bias, with a tile chosen in the same way.
//@ DOWN_WAVES = cdiv(WIDE_TILES, TILES_PER_WAVE)
//@ require(PARTS == 1 or DOWN_WAVES == 1)
//@ DOWN_ACROSS = DOWN_WAVES * TILES_PER_WAVE // ROWS
//@ DOWN_N = GRAIN * cdiv(D, GRAIN * DOWN_ACROSS)
//@ DOWN_BLOCKS = PARTS * cdiv(ROWS * cdiv(D, DOWN_N), DOWN_WAVES)
//@ DOWN_BOX = 64 if DOWN_N % 64 == 0 else 32
//@ constants(DOWN_N, DOWN_BLOCKS, CHUNK)
//@ launch(down, grid=DOWN_BLOCKS, block=BLOCK, cluster=PARTS, shared=SHARED, overlap=True,
//@        args=[tma(hidden, box=[min(M, TILE_M), STEP], swizzle=2 * STEP),
//@              tma(w_down, box=[DOWN_N, STEP], swizzle=2 * STEP),
//@              tma(y, box=[16, DOWN_BOX], swizzle=2 * DOWN_BOX), bias_down])
#include <isokern/hopper_gemm.cuh>

using namespace isokern;

constexpr int STACK = 1;  // No tiles share their loads.
using Up = HopperGemm<M, H, D, TILE_M, UP_N, STACK, UP_CHUNK, UP_BLOCKS, SHARED, Epilogue::kBiasGelu>;
using Down = HopperGemm<M, D, H, TILE_M, DOWN_N, STACK, CHUNK, DOWN_BLOCKS, SHARED, Epilogue::kBias>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    up(const __grid_constant__ TensorMap x, const __grid_constant__ TensorMap w,
       const __grid_constant__ TensorMap hidden, const bf16* bias) {
  let_next_start();
  Up::run(x, w, hidden, bias);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    down(const __grid_constant__ TensorMap hidden, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap y, const bf16* bias) {
  Down::run</*OVERLAPS=*/true>(hidden, w, y, bias);
}
