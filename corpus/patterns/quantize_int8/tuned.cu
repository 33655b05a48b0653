// Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits of the float, which spares two
// conversions at an eighth of the rate of an addition.
//@ COUNT = M * N
//@ WIDTH = 8
//@ BYTES = 3 * COUNT
//@ BLOCK = tune(128, 256)
//@ PACKS = tune(1 if BYTES < 32e6 else 2, 1, 2, 4)
//@ constants(COUNT, BLOCK, PACKS, WIDTH, BYTES)
//@ launch(quantize_int8, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[x, scale, zero_point, q])
#include <isokern/math.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH, BYTES>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    quantize_int8(const __nv_bfloat16* x, const float* scale, const int* zero_point, signed char* q) {
  const auto values = Own::load(x);
  const int zero = *zero_point;
  const float inverse = fast_reciprocal(*scale), low = -128 - zero, high = 127 - zero;
  const auto level = [&](float v) {
    return __float_as_int(fminf(fmaxf(v * inverse, low), high) + 0x1.8p23f) + zero;
  };
  Own::store(q, level, values);
}
