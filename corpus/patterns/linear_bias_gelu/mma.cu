// For GPUs other than Hopper: gemm_bf16's `mma` rung, with GELU applied to the sums as they are stored.
//@ require(ARCH >= 80)
//@ require(K % 8 == 0 and N % 2 == 0)
//@ TILE = tune(128 if cdiv(M, 128) * cdiv(N, 128) >= SMS else 64 if M > 32 else 32, 64, 128)
//@ constants(M, N, K, TILE)
//@ launch(linear_bias_gelu, grid=cdiv(M, TILE) * cdiv(N, TILE), block=128, shared=3 * 2 * TILE * 128,
//@        args=[x, w, bias, y])
#include <isokern/activation.cuh>
#include <isokern/portable_gemm.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(128)
    linear_bias_gelu(const bf16* x, const bf16* w, const bf16* bias, bf16* y) {
  portable_linear<M, N, K, TILE, TILE>(
      x, w, y, [=](float sum, int column) { return gelu_tanh(sum + float(bias[column])); });
}
