// Moves 16 bytes at a time with all loads in flight at once, and writes GELU as v / (1 + e^(-2u)), which is
// two special-function instructions where tanhf is a branch and a polynomial.
//@ BLOCK = tune(256, 128, 512, 1024)
//@ PACKS = tune(4, 1, 2, 8)
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ COUNT = M * N
//@ require(COUNT < 2**31)
//@ constants(COUNT, N, BLOCK, PACKS, WIDTH)
//@ launch(bias_gelu, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK, args=[x, bias, y])
#include <isokern/math.cuh>
#include <isokern/pack.cuh>

using namespace isokern;

__device__ inline float gelu(float v) {
  constexpr float kLinear = -2 * 0.7978845608f * kLog2E, kCubic = 0.044715f * kLinear;
  return v * fast_reciprocal(1 + fast_exp2(v * fmaf(kCubic, v * v, kLinear)));
}

extern "C" __global__ void __launch_bounds__(BLOCK) bias_gelu(const float* x, const float* bias, float* y) {
  const auto position = [](int k) { return ((blockIdx.x * PACKS + k) * BLOCK + threadIdx.x) * WIDTH; };
  const auto inside = [&](int k) { return COUNT % (BLOCK * PACKS * WIDTH) == 0 || position(k) < COUNT; };
  Pack<float, WIDTH> values[PACKS], biases[PACKS];
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (!inside(k)) continue;
    values[k] = load_once<WIDTH>(x + position(k));
    biases[k] = load_reused<WIDTH>(bias + position(k) % N);
  }
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (inside(k))
      store_pack<WIDTH>(y + position(k), [&](int i) { return gelu(values[k][i] + biases[k][i]); });
  }
}
