// A tile turns in shared memory, so that both the reads and the writes are runs of 16-byte packs.
//@ ROWS = tune(64, 128)
//@ COLUMNS = tune(64, 128 // itemsize(T), 256 // itemsize(T))
//@ BLOCK = tune(256, 128, 512)
//@ constants(T, M, N, ROWS, COLUMNS, BLOCK)
//@ launch(transpose, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK, 1) transpose(const T* x, T* y) {
  isokern::transpose_tile<M, N, ROWS, COLUMNS, BLOCK>(x, y);
}
