// Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits of the float, which spares two
// conversions at an eighth of the rate of an addition.
//@ BLOCK = tune(256, 128, 512)
//@ PACKS = tune(4, 1, 2, 8)
//@ COUNT = M * N
//@ WIDTH = 8 if COUNT % 8 == 0 else 1
//@ constants(COUNT, BLOCK, PACKS, WIDTH)
//@ launch(quantize_int8, grid=cdiv(COUNT, BLOCK * PACKS * WIDTH), block=BLOCK,
//@        args=[x, scale, zero_point, q])
#include <isokern/math.cuh>
#include <isokern/stream.cuh>

using namespace isokern;
using Own = Stream<COUNT, BLOCK, PACKS, WIDTH>;

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    quantize_int8(const __nv_bfloat16* x, const float* scale, const int* zero_point, signed char* q) {
  const auto values = Own::load(x);
  const int zero = *zero_point;
  const float inverse = fast_reciprocal(*scale), low = -128 - zero, high = 127 - zero;
  const auto level = [&](float v) {
    return __float_as_int(fminf(fmaxf(v * inverse, low), high) + 0x1.8p23f) + zero;
  };
  Own::store(q, level, values);
}
