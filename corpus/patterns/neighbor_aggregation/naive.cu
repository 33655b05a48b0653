// One thread for each feature of each row, walking the row's edges one after another.
//@ launch(aggregate, grid=cdiv(R * F, 256), block=256,
//@        args=[offsets, neighbors, weights, features, y, i32(R), i32(F)])

extern "C" __global__ void aggregate(const int* offsets, const int* neighbors, const float* weights,
                                     const float* features, float* y, int rows, int width) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long row = i / width, feature = i % width;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int edge = offsets[row]; edge < offsets[row + 1]; ++edge) {
    sum += weights[edge] * features[neighbors[edge] * (long long)width + feature];
  }
  y[i] = sum;
}
