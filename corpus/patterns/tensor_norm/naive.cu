// Each block sums the squares of 4,096 elements. One block then adds their sums and takes the root.
//@ BLOCKS = cdiv(M * N, 4096)
//@ constants(T)
//@ partial = scratch(f32, [BLOCKS])
//@ launch(sum_squares, grid=BLOCKS, block=256, args=[x, partial, i64(M * N)])
//@ launch(finish, grid=1, block=256, args=[partial, norm, i32(BLOCKS)])

__device__ float block_sum(float value) {
  __shared__ float sums[256];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void sum_squares(const T* x, float* partial, long long count) {
  const long long first = blockIdx.x * 4096LL;
  float sum = 0.0f;
  for (long long i = first + threadIdx.x; i < first + 4096 && i < count; i += 256)
    sum += float(x[i]) * float(x[i]);
  sum = block_sum(sum);
  if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

extern "C" __global__ void finish(const float* partial, float* norm, int count) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < count; i += 256) sum += partial[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *norm = sqrtf(sum);
}
