// A warp takes a row. Its lanes read 32 edges at once and pass them round, so that an edge is read once and
// not once for each feature, and the features of several neighbours can be in flight together.
//@ constants(R, F)
//@ launch(aggregate, grid=cdiv(R, 4), block=128, args=[offsets, neighbors, weights, features, y])

constexpr int PER_LANE = (F + 31) / 32;

extern "C" __global__ void aggregate(const int* offsets, const int* neighbors, const float* weights,
                                     const float* features, float* y) {
  const long long row = blockIdx.x * 4 + threadIdx.x / 32;
  if (row >= R) return;
  const int lane = threadIdx.x % 32, end = offsets[row + 1];

  float sums[PER_LANE] = {};
  for (int first = offsets[row]; first < end; first += 32) {
    const int own_neighbor = first + lane < end ? neighbors[first + lane] : 0;
    const float own_weight = first + lane < end ? weights[first + lane] : 0;
#pragma unroll 4
    for (int edge = 0; edge < min(32, end - first); ++edge) {
      const long long neighbor = __shfl_sync(~0u, own_neighbor, edge);
      const float weight = __shfl_sync(~0u, own_weight, edge);
#pragma unroll
      for (int k = 0; k < PER_LANE; ++k) {
        if (k * 32 + lane < F) sums[k] += weight * features[neighbor * F + k * 32 + lane];
      }
    }
  }
#pragma unroll
  for (int k = 0; k < PER_LANE; ++k) {
    if (k * 32 + lane < F) y[row * F + k * 32 + lane] = sums[k];
  }
}
