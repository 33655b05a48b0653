// A team of threads is a whole number of pixels wide, so a thread meets the same channels in each of its
// packs, and folds their statistics into a scale and a shift once. Where it can, a block is one team.
//
// The channels repeat after LANES packs. `C & -C` is the greatest power of two that divides C. Where packs do
// not divide a pixel, the statistics take longer to load, so a thread has fewer channels and more packs.
//@ COUNT = numel(x)
//@ WIDTH = 8 if C % 8 == 0 else 4
//@ LANES = C // min(WIDTH, C & -C)
//@ BYTES = 4 * COUNT
//@ THREADS = tune(128, 256)
//@ PACKS = tune(8 if WIDTH == 4 else 4 if BYTES < 32e6 else 2, 2, 4, 8)
//@ TEAM = LANES * max(1, THREADS // next_pow2(LANES))
//@ BLOCK = TEAM if TEAM <= 512 and WIDTH == 8 else THREADS
//@ constants(C, COUNT, BLOCK, TEAM, PACKS, WIDTH, BYTES)
//@ launch(batch_norm_relu_nhwc, grid=cdiv(TEAM * cdiv(COUNT, TEAM * PACKS * WIDTH), BLOCK), block=BLOCK,
//@        args=[x, mean, variance, weight, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES, TEAM>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    batch_norm_relu_nhwc(const __nv_bfloat16* x, const float* mean, const float* variance,
                         const float* weight, const float* bias, __nv_bfloat16* y) {
  const auto values = Own::load(x);
  const unsigned member = TEAM == BLOCK ? threadIdx.x : (blockIdx.x * Own::Index(BLOCK) + threadIdx.x) % TEAM;
  const unsigned channel = member * WIDTH % C;
  const auto of_channels = [&](const float* vector) {
    if constexpr (C % WIDTH == 0) {
      return load_reused<WIDTH>(vector + channel);
    } else {
      return gather_pack<float, WIDTH>([&](int i) { return __ldg(vector + (channel + i) % C); });
    }
  };
  const auto m = of_channels(mean), v = of_channels(variance), w = of_channels(weight), b = of_channels(bias);
  float scale[WIDTH], shift[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    scale[i] = w[i] * fast_rsqrt(v[i] + 1e-5f);
    shift[i] = b[i] - m[i] * scale[i];
  }
  Own::each([&](int k, Own::Index at) {
    Own::store_at(y, at, [&](int i) { return relu(fmaf(values[k][i], scale[i], shift[i])); });
  });
}
