# Each image is a matrix of channels by pixels, transposed a tile at a time. With few channels, tiles are
# long.
#@ TILE = tune(4096, 2048, 8192)
#@ WARPS = tune(8, 4)
#@ PIXELS = H * W
#@ ROWS = min(next_pow2(C), TILE // 64)
#@ COLUMNS = min(next_pow2(PIXELS), TILE // ROWS)
#@ require(B < 65536)
#@ BYTES = 4 * numel(x)
#@ constants(C, PIXELS, ROWS, COLUMNS, BYTES)
#@ launch(to_nhwc, grid=[cdiv(C, ROWS) * cdiv(PIXELS, COLUMNS), B],
#@        args=[view(x, [B, C, PIXELS]), view(y, [B, PIXELS, C])], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import transpose_tile


@triton.jit
def to_nhwc(
    x,
    y,
    C: tl.constexpr,
    PIXELS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BYTES: tl.constexpr,
):
    transpose_tile(x, y, C, PIXELS, ROWS, COLUMNS, BYTES)
