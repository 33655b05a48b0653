// Streams 16 bytes at a time whatever the size of a plane: at 7x7 a pack may straddle two, and each element
// picks one. The block folds the statistics of its few planes into a scale and a shift while its loads are in
// flight.
//@ PLANE = H * W
//@ COUNT = B * C * PLANE
//@ WIDTH = min(8, next_pow2(PLANE + 1) // 2)
//@ BYTES = 4 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(2 if BYTES < 8e6 else 4 if BYTES < 32e6 else 1 if PLANE % WIDTH == 0 else 2, 1, 2, 4)
//@ constants(C, PLANE, COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(batch_norm_relu_nchw, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[x, mean, variance, weight, bias, y])
#include <isokern/activation.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    batch_norm_relu_nchw(const __nv_bfloat16* x, const float* mean, const float* variance,
                         const float* weight, const float* bias, __nv_bfloat16* y) {
  constexpr int TILE = BLOCK * PACKS * WIDTH,
                PLANES = TILE / PLANE + 3;  // Two partial ones, and one past them.
  __shared__ float2 folded[PLANES];
  const auto values = Own::load(x);
  const Own::Index first_plane = blockIdx.x * Own::Index(TILE) / PLANE;
#pragma unroll
  for (unsigned done = 0; done < PLANES; done += BLOCK) {
    const unsigned plane = done + threadIdx.x;
    if (plane >= PLANES) break;
    const int c = (first_plane + plane) % C;
    const float scale = weight[c] * fast_rsqrt(variance[c] + 1e-5f);
    folded[plane] = make_float2(scale, bias[c] - mean[c] * scale);
  }
  __syncthreads();
  Own::each([&](int k, Own::Index at) {
    const int plane = at / PLANE - first_plane, left = PLANE - at % PLANE;
    const float2 own = folded[plane], next = folded[plane + 1];
    Own::store_at(y, at, [&](int i) {
      const float v = values[k][i];
      return relu(PLANE % WIDTH == 0 || i < left ? fmaf(v, own.x, own.y) : fmaf(v, next.x, next.y));
    });
  });
}
