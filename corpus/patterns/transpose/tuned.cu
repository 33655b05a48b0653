// A tile turns in shared memory, so that both the reads and the writes are runs of 16-byte packs.
//@ SKEW = 0 if M * itemsize(T) % 32 == 0 else 32 // itemsize(T)
//@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
//@ COLUMNS = 2 * ROWS // itemsize(T)
//@ BLOCK = tune(256, 512)
//@ constants(T, M, N, SKEW, ROWS, COLUMNS, BLOCK)
//@ launch(transpose, grid=cdiv(M + SKEW, ROWS) * cdiv(N, COLUMNS), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK) transpose(const T* x, T* y) {
  isokern::transpose_tile<M, N, ROWS, COLUMNS, BLOCK, 2 * sizeof(T) * M * N, SKEW>(x, y);
}
