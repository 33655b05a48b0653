// One warp for each row, one element for each lane at a time.
//@ constants(T)
//@ launch(gemv, grid=N, block=32, args=[x, weight, y, i32(K)])
#include <cuda_bf16.h>

extern "C" __global__ void gemv(const T* x, const T* weight, T* y, int columns) {
  const T* row = weight + blockIdx.x * (long long)columns;
  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 32) sum += float(row[i]) * float(x[i]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[blockIdx.x] = T(sum);
}
