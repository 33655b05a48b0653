// One block for each row, which it scans 256 elements at a time by doubling the distance in shared memory.
//@ launch(scan, grid=M, block=256, args=[x, y, i32(N)])

extern "C" __global__ void scan(const float* x, float* y, int columns) {
  __shared__ float sums[256];
  const int t = threadIdx.x;
  x += blockIdx.x * (long long)columns;
  y += blockIdx.x * (long long)columns;

  float carry = 0.0f;
  for (int first = 0; first < columns; first += 256) {
    sums[t] = first + t < columns ? x[first + t] : 0.0f;
    __syncthreads();
    for (int distance = 1; distance < 256; distance *= 2) {
      const float earlier = t >= distance ? sums[t - distance] : 0.0f;
      __syncthreads();
      sums[t] += earlier;
      __syncthreads();
    }
    if (first + t < columns) y[first + t] = carry + sums[t];
    carry += sums[255];
    __syncthreads();
  }
}
