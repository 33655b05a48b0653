// One thread for each element of the result. The writes are coalesced, but each read is of another row.
//@ constants(T)
//@ launch(transpose, grid=cdiv(M * N, 256), block=256, args=[x, y, i64(M), i64(N)])
#include <cuda_bf16.h>

extern "C" __global__ void transpose(const T* x, T* y, long long rows, long long columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i < rows * columns) y[i] = x[i % rows * columns + i / rows];
}
