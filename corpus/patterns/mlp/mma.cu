// For GPUs other than Hopper: two products as in gemm_bf16's `mma` rung, each with its epilogue.
//@ require(ARCH >= 80)
//@ require(D % 8 == 0)
//@ H = 4 * D
//@ hidden = scratch(bf16, [M, H])
//
// A tile is smaller where large ones would leave multiprocessors idle.
//@ SMALL = 64 if M > 32 else 32
//@ UP = 128 if cdiv(M, 128) * cdiv(H, 128) >= SMS else SMALL
//@ DOWN = 128 if cdiv(M, 128) * cdiv(D, 128) >= SMS else SMALL
//@ constants(M, D, H, UP_TILE=UP, DOWN_TILE=DOWN)
//@ launch(up, grid=cdiv(M, UP) * cdiv(H, UP), block=128, shared=3 * 2 * UP * 128,
//@        args=[x, w_up, bias_up, hidden])
//@ launch(down, grid=cdiv(M, DOWN) * cdiv(D, DOWN), block=128, shared=3 * 2 * DOWN * 128,
//@        args=[hidden, w_down, bias_down, y])
#include <isokern/activation.cuh>
#include <isokern/portable_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(128)
    up(const bf16* x, const bf16* w, const bf16* bias, bf16* hidden) {
  portable_linear<M, H, D, UP_TILE, UP_TILE>(
      x, w, hidden, [=](float sum, int column) { return gelu_tanh(sum + float(bias[column])); });
}

extern "C" __global__ void __launch_bounds__(128)
    down(const bf16* hidden, const bf16* w, const bf16* bias, bf16* y) {
  portable_linear<M, D, H, DOWN_TILE, DOWN_TILE>(
      hidden, w, y, [=](float sum, int column) { return sum + float(bias[column]); });
}
