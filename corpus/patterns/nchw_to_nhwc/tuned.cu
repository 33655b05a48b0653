// Each image is a matrix to transpose, but with 3 channels or 49 pixels no row holds a whole number of packs.
// So a tile spans all of a short side, which makes it one run of memory that does.
//@ TILE = tune(8192, 4096)
//@ PIXELS = H * W
//@ COLUMNS = PIXELS if PIXELS <= 256 else TILE // next_pow2(C) if C <= 16 else 64
//@ ROWS = C if C <= 16 else max(64, TILE // next_pow2(max(64, COLUMNS)))
//@ BLOCK = tune(512 if ROWS * COLUMNS > 8192 else 256, 128, 256, 512)
//@ constants(C, PIXELS, ROWS, COLUMNS, BLOCK, BYTES=4 * numel(x))
//@ launch(to_nhwc, grid=B * cdiv(C, ROWS) * cdiv(PIXELS, COLUMNS), block=BLOCK, args=[x, y])
#include <isokern/rearrange.cuh>

extern "C" __global__ void __launch_bounds__(BLOCK) to_nhwc(const __nv_bfloat16* x, __nv_bfloat16* y) {
  isokern::transpose_tile<C, PIXELS, ROWS, COLUMNS, BLOCK, BYTES>(x, y);
}
