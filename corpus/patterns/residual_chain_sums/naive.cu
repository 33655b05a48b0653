// A block takes a row, and leaves the terms of the three column sums in f32 matrices. Then, for each of
// those, a thread sums a column over a slab of 64 rows and adds that to the result atomically.
//@ SLABS = [cdiv(M, 64), cdiv(N, 128)]
//@ constants(T)
//@ dy = scratch(f32, [M, N])
//@ dy_normal = scratch(f32, [M, N])
//@ dropped = scratch(f32, [M, N])
//@ zero(grad_weight)
//@ zero(grad_bias)
//@ zero(grad_dense_bias)
//@ launch(along_rows, grid=M, block=128,
//@        args=[grad_skip, grad_q, grad_k, grad_v, x, kept, mean, rstd, weight,
//@              grad_x, grad_dense, dy, dy_normal, dropped, i32(N)])
//@ launch(sum_slab, grid=SLABS, block=128, args=[dy_normal, grad_weight, i32(M), i32(N)])
//@ launch(sum_slab, grid=SLABS, block=128, args=[dy, grad_bias, i32(M), i32(N)])
//@ launch(sum_slab, grid=SLABS, block=128, args=[dropped, grad_dense_bias, i32(M), i32(N)])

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

extern "C" __global__ void along_rows(const T* grad_skip, const T* grad_q, const T* grad_k, const T* grad_v,
                                      const T* x, const bool* kept, const float* mean, const float* rstd,
                                      const T* weight, T* grad_x, T* grad_dense, float* dy, float* dy_normal,
                                      float* dropped, int columns) {
  const long long row = blockIdx.x;
  const auto normal = [&](long long at) { return (float(x[at]) - mean[row]) * rstd[row]; };

  float sum = 0.0f, dot = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 128) {
    const long long at = row * columns + i;
    dy[at] = float(grad_skip[at]) + float(grad_q[at]) + float(grad_k[at]) + float(grad_v[at]);
    dy_normal[at] = dy[at] * normal(at);
    sum += dy[at] * float(weight[i]);
    dot += dy_normal[at] * float(weight[i]);
  }
  const float shift = block_sum(sum) / columns, slope = block_sum(dot) / columns;

  for (int i = threadIdx.x; i < columns; i += 128) {
    const long long at = row * columns + i;
    const float dx = (dy[at] * float(weight[i]) - shift - normal(at) * slope) * rstd[row];
    dropped[at] = kept[at] ? dx / 0.9f : 0.0f;
    grad_x[at] = T(dx);
    grad_dense[at] = T(dropped[at]);
  }
}

extern "C" __global__ void sum_slab(const float* terms, float* sums, int rows, int columns) {
  const int column = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 64;
  if (column >= columns) return;
  float sum = 0.0f;
  for (long long row = first; row < min(first + 64, rows); ++row) sum += terms[row * columns + column];
  atomicAdd(&sums[column], sum);
}
