// A thread sums one column over a slab of 256 rows. A second launch of the same kernel sums the slabs' sums.
//@ SLABS = cdiv(M, 256)
//@ partial = scratch(f32, [SLABS, N])
//@ launch(sum_slab, grid=[cdiv(N, 256), SLABS], block=256, args=[x, partial, i32(M), i32(N), i32(256)])
//@ launch(sum_slab, grid=cdiv(N, 256), block=256, args=[partial, y, i32(SLABS), i32(N), i32(SLABS)])

extern "C" __global__ void sum_slab(const float* x, float* sums, int rows, int columns, int slab_rows) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  const int first = blockIdx.y * slab_rows;
  float sum = 0.0f;
  for (int row = first; row < min(first + slab_rows, rows); ++row)
    sum += x[row * (long long)columns + column];
  sums[blockIdx.y * (long long)columns + column] = sum;
}
