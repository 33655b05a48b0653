// Sixteen lanes hold a block of 128, and find its largest magnitude in bf16 itself, two at a time. One
// instruction clamps and rounds two results.
//@ COUNT = M * N
//@ BYTES = 3 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1 if BYTES < 8e6 else 2, 1, 2, 4)
//@ constants(COUNT, BYTES, BLOCK, PACKS)
//@ launch(quantize, grid=cdiv(COUNT, 8 * BLOCK * PACKS), block=BLOCK, args=[x, q, scales])
#include <cuda_fp8.h>

#include <isokern/pack.cuh>
#include <isokern/reduce.cuh>

using namespace isokern;
using T = __nv_bfloat16;

constexpr int kSpan = 128;
constexpr float kLargestFp8 = 448;
constexpr float kLeastMagnitude = 1e-4f;

__device__ inline float largest_magnitude(const Pack<T, 8>& pack) {
  __nv_bfloat162 pairs[4];
  memcpy(pairs, &pack, sizeof pack);
#pragma unroll
  for (__nv_bfloat162& pair : pairs) pair = __habs2(pair);
  Pack<T, 8> magnitudes;
  memcpy(&magnitudes, pairs, sizeof pack);
  return pack_maximum(magnitudes);
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    quantize(const T* x, __nv_fp8x2_storage_t* q, float* scales) {
  const auto place = [](int k) { return ((blockIdx.x * (long long)PACKS + k) * BLOCK + threadIdx.x) * 8; };
  const auto inside = [&](int k) { return COUNT % (8 * BLOCK * PACKS) == 0 || place(k) < COUNT; };
  Pack<T, 8> packs[PACKS];
#pragma unroll
  for (int k = 0; k < PACKS; ++k) packs[k] = load_streamed<8, BYTES>(x + (inside(k) ? place(k) : 0));
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    const float largest = warp_reduce<kSpan / 8>(largest_magnitude(packs[k]), Max{});
    const float scale = max_or_nan(largest, kLeastMagnitude) * (1 / kLargestFp8);
    const float inverse = fast_reciprocal(scale);
    Pack<__nv_fp8x2_storage_t, 4> rounded;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float2 pair{packs[k][2 * i] * inverse, packs[k][2 * i + 1] * inverse};
      rounded.items[i] = __nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, __NV_E4M3);
    }
    if (!inside(k)) continue;
    write_pack(q + place(k) / 2, rounded);
    if (threadIdx.x % (kSpan / 8) == 0) scales[place(k) / kSpan] = scale;
  }
}
