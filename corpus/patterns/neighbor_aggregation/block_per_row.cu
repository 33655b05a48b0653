// A block takes a row, and its warps share out the edges. That shortens the longest row, but every row pays
// for a barrier and for shared memory, and in a short one most warps have nothing to do.
//@ WARPS = tune(4, 2, 8)
//@ constants(F, WARPS)
//@ launch(aggregate, grid=R, block=32 * WARPS, args=[offsets, neighbors, weights, features, y])

constexpr int PER_LANE = (F + 31) / 32;

extern "C" __global__ void aggregate(const int* offsets, const int* neighbors, const float* weights,
                                     const float* features, float* y) {
  __shared__ float of_warp[WARPS][PER_LANE * 32];
  const long long row = blockIdx.x;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, end = offsets[row + 1];

  float sums[PER_LANE] = {};
  for (int edge = offsets[row] + warp; edge < end; edge += WARPS) {
    const long long neighbor = neighbors[edge];
    const float weight = weights[edge];
#pragma unroll
    for (int k = 0; k < PER_LANE; ++k) {
      if (k * 32 + lane < F) sums[k] += weight * features[neighbor * F + k * 32 + lane];
    }
  }
#pragma unroll
  for (int k = 0; k < PER_LANE; ++k) of_warp[warp][k * 32 + lane] = sums[k];
  __syncthreads();

  for (int feature = threadIdx.x; feature < F; feature += 32 * WARPS) {
    float sum = 0;
    for (const auto& part : of_warp) sum += part[feature];
    y[row * F + feature] = sum;
  }
}
