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
#@        args=[view(x, [B, C, PIXELS]), view(y, [B, PIXELS, C])], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import transpose_tile
from isokern.cutile_tiles import Cuboid


@ct.kernel
def to_nhwc(x: Cuboid, y: Cuboid, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    transpose_tile(x, y, ROWS, COLUMNS)
