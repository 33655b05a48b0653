// naive.cu with its arithmetic trimmed: 32-bit indices, sizes as constants, and tanh from an exponential. A
// thread still has only 4 bytes in flight, too few to keep the memory busy.
//@ COUNT = M * N
//@ require(COUNT < 2**31)
//@ constants(COUNT, N)
//@ launch(bias_gelu, grid=cdiv(COUNT, 256), block=256, args=[x, bias, y])
#include <isokern/activation.cuh>

extern "C" __global__ void bias_gelu(const float* x, const float* bias, float* y) {
  const unsigned at = blockIdx.x * 256 + threadIdx.x;
  if (at < COUNT) y[at] = isokern::gelu_tanh(x[at] + bias[at % N]);
}
