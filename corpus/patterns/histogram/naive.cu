// Clears the counts, then adds each element to its bin atomically. Where the bins are few enough, each block
// first counts in shared memory, or the whole device would queue for the same few addresses.
//@ constants(T, N, BINS)
//@ zero(counts)
//@ launch(count_in_shared, grid=cdiv(N, 4096), block=256, args=[x, counts], when=BINS <= 1024)
//@ launch(count, grid=cdiv(N, 256), block=256, args=[x, counts], when=BINS > 1024)

extern "C" __global__ void count(const T* x, unsigned long long* counts) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i < N) atomicAdd(&counts[x[i]], 1);
}

extern "C" __global__ void count_in_shared(const T* x, unsigned long long* counts) {
  __shared__ unsigned own[1024];
  for (int bin = threadIdx.x; bin < BINS; bin += 256) own[bin] = 0;
  __syncthreads();
  for (long long i = blockIdx.x * 256LL + threadIdx.x; i < N; i += gridDim.x * 256LL)
    atomicAdd(&own[x[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < BINS; bin += 256) atomicAdd(&counts[bin], own[bin]);
}
