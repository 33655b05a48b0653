// Two products of gemm_bf16's last rung, each with its epilogue. The second starts early and asks for its
// weights while the first still runs. It is narrow and deep, so for a small batch a cluster splits its depth.
//@ gpu_only()
//@ arch(sm_90a)
//@ require(D % 8 == 0)
//@ H = 4 * D
//@ SHARED = tune(227 * 1024, 113 * 1024)
//@ UP_M = 128 if M > 64 and cdiv(M, 128) * cdiv(H, 128) > SMS // 4 else 64
//@ UP_PAIR = 2 if UP_M == 128 and cdiv(M, 128) % 2 == 0 else 1
//@ UP_ROWS = cdiv(M, UP_PAIR * UP_M)
//@ UP_WAVES = cdiv(UP_ROWS * cdiv(H, 256), SMS // UP_PAIR)
//@ UP_N = 32 * cdiv(H, 32 * (UP_WAVES * (SMS // UP_PAIR) // UP_ROWS))
//@ UP_BLOCKS = UP_PAIR * cdiv(UP_ROWS * cdiv(H, UP_N), UP_WAVES)
//@ UP_BOX = 64 if UP_N % 64 == 0 else 32
//@ DOWN_M = 128 if M > 64 and cdiv(M, 128) * cdiv(D, 128) > SMS // 4 else 64
//@ SPLIT = tune(min(split_parts(H, cdiv(M, DOWN_M) * cdiv(D, 32), SMS - 4, 1024, 256), 4), 1, 2, 4, 8)
//@ CHUNK = split_chunk(H, SPLIT, 64)
//@ DOWN_PAIR = 2 if DOWN_M == 128 and cdiv(M, 128) % 2 == 0 and CHUNK >= H else 1
//@ CLUSTER = DOWN_PAIR * cdiv(H, CHUNK)
//@ DOWN_ROWS = cdiv(M, DOWN_PAIR * DOWN_M)
//@ DOWN_WAVES = cdiv(DOWN_ROWS * cdiv(D, 256), SMS // CLUSTER)
//@ require((CHUNK >= H or DOWN_WAVES == 1) and (M <= 64 or SHARED > 200000))
//@ DOWN_N = 32 * cdiv(D, 32 * (DOWN_WAVES * (SMS // CLUSTER) // DOWN_ROWS))
//@ DOWN_BLOCKS = CLUSTER * cdiv(DOWN_ROWS * cdiv(D, DOWN_N), DOWN_WAVES)
//@ DOWN_BOX = 64 if DOWN_N % 64 == 0 else 32
//@ constants(M, D, H, SHARED, UP_M, UP_N, UP_PAIR, UP_BLOCKS, DOWN_M, DOWN_N, DOWN_PAIR, DOWN_BLOCKS, CHUNK)
//@ hidden = scratch(bf16, [M, H])
//@ launch(up, grid=UP_BLOCKS, block=2 * UP_M + 128, cluster=UP_PAIR, shared=SHARED,
//@        args=[tma(x, box=[UP_M, 64], swizzle=128), tma(w_up, box=[UP_N // UP_PAIR, 64], swizzle=128),
//@              tma(hidden, box=[16, UP_BOX], swizzle=2 * UP_BOX), bias_up])
//@ launch(down, grid=DOWN_BLOCKS, block=2 * DOWN_M + 128, cluster=CLUSTER, shared=SHARED, overlap=True,
//@        args=[tma(hidden, box=[DOWN_M, 64], swizzle=128),
//@              tma(w_down, box=[DOWN_N // DOWN_PAIR, 64], swizzle=128),
//@              tma(y, box=[16, DOWN_BOX], swizzle=2 * DOWN_BOX), bias_down])
#include <isokern/hopper_gemm.cuh>

using namespace isokern;
using Up =
    HopperGemm<M, H, D, UP_M, UP_N, UP_PAIR, 1, (D + 63) / 64 * 64, UP_BLOCKS, SHARED, Epilogue::kBiasGelu>;
using Down = HopperGemm<M, D, H, DOWN_M, DOWN_N, DOWN_PAIR, 1, CHUNK, DOWN_BLOCKS, SHARED, Epilogue::kBias>;

extern "C" __global__ void __launch_bounds__(2 * UP_M + 128, 1)
    up(const __grid_constant__ TensorMap x, const __grid_constant__ TensorMap w,
       const __grid_constant__ TensorMap hidden, const bf16* bias) {
  let_next_start();
  Up::run(x, w, hidden, bias);
}

extern "C" __global__ void __launch_bounds__(2 * DOWN_M + 128, 1)
    down(const __grid_constant__ TensorMap hidden, const __grid_constant__ TensorMap w,
         const __grid_constant__ TensorMap y, const bf16* bias) {
  Down::run<true>(hidden, w, y, bias);
}
