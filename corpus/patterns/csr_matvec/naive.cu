// One thread for each row, walking the row's entries one after another.
//@ launch(multiply, grid=cdiv(R, 128), block=128, args=[offsets, columns, values, x, y, i32(R)])

extern "C" __global__ void multiply(const int* offsets, const int* columns, const float* values,
                                    const float* x, float* y, int rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int entry = offsets[row]; entry < offsets[row + 1]; ++entry) sum += values[entry] * x[columns[entry]];
  y[row] = sum;
}
