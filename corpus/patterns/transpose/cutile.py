# A block loads a square tile by rows and stores it by columns; the compiler turns it in shared memory.
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ BYTES = (8 if T == f32 else 4) * M * N
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(transpose, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[view(x, [1, M, N]), view(y, [1, N, M])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import transpose_tile
from isokern.cutile_tiles import Cuboid


@ct.kernel
def transpose(x: Cuboid, y: Cuboid, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    transpose_tile(x, y, ROWS, COLUMNS)
