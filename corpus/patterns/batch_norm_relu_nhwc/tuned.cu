// The block is a whole number of pixels wide, so a thread meets the same eight channels in each of its packs,
// and folds their statistics into a scale and a shift once. Where no block is that wide, it folds them for
// each pack. `C & -C` is the greatest power of two that divides C.
//@ COUNT = numel(x)
//@ WIDTH = 8
//@ LANES = C // min(WIDTH, C & -C)
//@ BYTES = 4 * COUNT
//@ THREADS = tune(128, 256)
//@ PACKS = tune(4 if BYTES < 32e6 else 2, 2, 4, 8)
//@ BLOCK = LANES * max(1, THREADS // next_pow2(LANES)) if LANES <= 1024 else THREADS
//@ constants(C, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(batch_norm_relu_nhwc, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[x, mean, variance, weight, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    batch_norm_relu_nhwc(const __nv_bfloat16* x, const float* mean, const float* variance,
                         const float* weight, const float* bias, __nv_bfloat16* y) {
  const auto values = Own::load(x);
  float scale[WIDTH], shift[WIDTH];
  const auto fold = [&](unsigned channel) {
    const auto of_channels = [&](const float* vector) {
      if constexpr (C % WIDTH == 0) return load_reused<WIDTH>(vector + channel);
      return gather_pack<float, WIDTH>([&](int i) { return __ldg(vector + (channel + i) % C); });
    };
    const auto m = of_channels(mean), v = of_channels(variance), w = of_channels(weight),
               b = of_channels(bias);
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      scale[i] = w[i] * fast_rsqrt(v[i] + 1e-5f);
      shift[i] = b[i] - m[i] * scale[i];
    }
  };
  constexpr bool kSameChannels = BLOCK * WIDTH % C == 0;
  if (kSameChannels) fold(threadIdx.x * WIDTH % C);
  Own::each([&](int k, Own::Index at) {
    if (!kSameChannels) fold(at % C);
    Own::store_at(y, at, [&](int i) { return relu(fmaf(values[k][i], scale[i], shift[i])); });
  });
}
