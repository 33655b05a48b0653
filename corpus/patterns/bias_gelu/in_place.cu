// cache_hints.cu with the output written over the input. It needs half the memory, but moves the same bytes.
//@ COUNT = M * N
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ require(COUNT < 2**31)
//@ constants(COUNT, N, WIDTH)
//@ overwrite(y, x)
//@ launch(bias_gelu, grid=cdiv(COUNT, 256 * WIDTH), block=256, args=[x, bias])
#include <isokern/activation.cuh>
#include <isokern/pack.cuh>

using namespace isokern;

extern "C" __global__ void bias_gelu(float* x, const float* bias) {
  const unsigned at = (blockIdx.x * 256 + threadIdx.x) * WIDTH;
  if (at >= COUNT) return;
  const auto v = load_once<WIDTH>(x + at), b = load_reused<WIDTH>(bias + at % N);
  store_pack<WIDTH>(x + at, [&](int i) { return gelu_tanh(v[i] + b[i]); });
}
