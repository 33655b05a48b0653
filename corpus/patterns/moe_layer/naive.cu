// Nothing is sorted. A warp takes one element of a token's hidden layer in one of its experts, and then one
// of its result, so each token reads its experts' weights for itself.
//@ constants(TOP, D, F)
//@ hidden = scratch(bf16, [T * TOP, F])
//@ launch(gate_up, grid=[T * TOP, cdiv(F, 8)], block=[32, 8], args=[x, experts, w_gate_up, hidden])
//@ launch(down, grid=[T, cdiv(D, 8)], block=[32, 8], args=[hidden, experts, weights, w_down, y])
#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;

__device__ float dot(const bf16* a, const bf16* b, int length) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < length; i += 32) sum += float(a[i]) * float(b[i]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  return sum;
}

extern "C" __global__ void gate_up(const bf16* x, const int* experts, const bf16* w, bf16* hidden) {
  const long long choice = blockIdx.x;
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= F) return;
  const long long row = experts[choice] * 2LL * F + column;
  const float gate = dot(x + choice / TOP * D, w + row * D, D);
  const float up = dot(x + choice / TOP * D, w + (row + F) * D, D);
  if (threadIdx.x == 0) hidden[choice * F + column] = bf16(gate / (1 + expf(-gate)) * up);
}

extern "C" __global__ void down(const bf16* hidden, const int* experts, const float* weights, const bf16* w,
                                bf16* y) {
  const long long token = blockIdx.x;
  const long long column = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= D) return;
  float sum = 0.0f;
  for (long long choice = token * TOP; choice < (token + 1) * TOP; ++choice)
    sum += weights[choice] * dot(hidden + choice * F, w + (experts[choice] * (long long)D + column) * F, F);
  if (threadIdx.x == 0) y[token * D + column] = bf16(sum);
}
