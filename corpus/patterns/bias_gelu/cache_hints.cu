// vector_128.cu with the matrix marked to leave the caches first, which leaves more of L2 to the output.
// That gains little on a short stream and loses on a long one, so tuned.cu chooses by size.
//@ COUNT = M * N
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ require(COUNT < 2**31)
//@ constants(COUNT, N, WIDTH)
//@ launch(bias_gelu, grid=cdiv(COUNT, 256 * WIDTH), block=256, args=[x, bias, y])
#include <isokern/activation.cuh>
#include <isokern/pack.cuh>

using namespace isokern;

extern "C" __global__ void bias_gelu(const float* x, const float* bias, float* y) {
  const unsigned at = (blockIdx.x * 256 + threadIdx.x) * WIDTH;
  if (at >= COUNT) return;
  const auto v = load_once<WIDTH>(x + at), b = load_reused<WIDTH>(bias + at % N);
  store_pack<WIDTH>(y + at, [&](int i) { return gelu_tanh(v[i] + b[i]); });
}
