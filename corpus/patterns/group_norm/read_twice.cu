// For groups that no cluster of the device can hold in registers. A block reads its group twice.
//@ BLOCK = 1024
//@ constants(T, C, G, BLOCK, N=C // G * H * W, PIXELS=H * W)
//@ launch(group_norm, grid=B * G, block=BLOCK, args=[x, weight, bias, y])
#include <isokern/pack.cuh>
#include <isokern/reduce.cuh>
#include <isokern/welford.cuh>

using namespace isokern;

// A pack lies within one channel.
constexpr int WIDTH = pack_width<T>(PIXELS);

extern "C" __global__ void __launch_bounds__(BLOCK)
    group_norm(const T* x, const T* weight, const T* bias, T* y) {
  x += blockIdx.x * (long long)N;
  y += blockIdx.x * (long long)N;
  ShiftedSums sums{float(x[min(WIDTH * int(threadIdx.x), N - 1)])};
  float count = 0;
#pragma unroll 4
  for (int column = WIDTH * threadIdx.x; column < N; column += WIDTH * BLOCK) {
    const auto pack = load_reused<WIDTH>(x + column);
    count += WIDTH;
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) sums.add(pack[i]);
  }
  const Moments all = group_reduce<BLOCK>(sums.moments(count), Merge{});
  const float standard_scale = rsqrtf(all.variance() + 1e-5f);

#pragma unroll 4
  for (int column = WIDTH * threadIdx.x; column < N; column += WIDTH * BLOCK) {
    const auto pack = load_once<WIDTH>(x + column);
    const unsigned channel = blockIdx.x % G * (C / G) + unsigned(column) / PIXELS;
    const float scale = standard_scale * load_reused<1>(weight + channel)[0];
    const float shift = load_reused<1>(bias + channel)[0];
    store_pack<WIDTH>(y + column, [&](int i) { return fmaf(pack[i] - all.mean, scale, shift); });
  }
}
