// Two launches that each read both matrices. In one a block takes a row, for the input's gradient. In the
// other a thread takes a column over a slab of 64 rows, and adds to the parameters' gradients atomically.
//@ constants(T)
//@ zero(grad_weight)
//@ zero(grad_bias)
//@ launch(along_rows, grid=M, block=128, args=[grad, x, mean, rstd, weight, grad_x, i32(N)])
//@ launch(down_columns, grid=[cdiv(M, 64), cdiv(N, 128)], block=128,
//@        args=[grad, x, mean, rstd, grad_weight, grad_bias, i32(M), i32(N)])

__device__ float block_sum(float value) {
  __shared__ float sums[128];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void along_rows(const T* grad, const T* x, const float* mean, const float* rstd,
                                      const T* weight, T* grad_x, int columns) {
  const long long row = blockIdx.x, start = row * columns;
  const auto g = [&](int i) { return float(grad[start + i]) * float(weight[i]); };
  const auto normal = [&](int i) { return (float(x[start + i]) - mean[row]) * rstd[row]; };

  float sum = 0.0f, dot = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 128) {
    sum += g(i);
    dot += g(i) * normal(i);
  }
  const float shift = block_sum(sum) / columns, slope = block_sum(dot) / columns;
  for (int i = threadIdx.x; i < columns; i += 128)
    grad_x[start + i] = T((g(i) - shift - normal(i) * slope) * rstd[row]);
}

extern "C" __global__ void down_columns(const T* grad, const T* x, const float* mean, const float* rstd,
                                        float* grad_weight, float* grad_bias, int rows, int columns) {
  const int column = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 64;
  if (column >= columns) return;
  float sum = 0.0f, dot = 0.0f;
  for (long long row = first; row < min(first + 64, rows); ++row) {
    const float dy = float(grad[row * columns + column]);
    sum += dy;
    dot += dy * (float(x[row * columns + column]) - mean[row]) * rstd[row];
  }
  atomicAdd(&grad_weight[column], dot);
  atomicAdd(&grad_bias[column], sum);
}
