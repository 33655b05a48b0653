// One thread for each element of the result.
//@ launch(concatenate, grid=cdiv(numel(y), 256), block=256, args=[a, b, y, i64(M), i64(A), i64(B)])
#include <cuda_bf16.h>

extern "C" __global__ void concatenate(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* y,
                                       long long rows, long long a_columns, long long b_columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long row = i / (a_columns + b_columns), column = i % (a_columns + b_columns);
  if (row >= rows) return;
  y[i] = column < a_columns ? a[row * a_columns + column] : b[row * b_columns + column - a_columns];
}
