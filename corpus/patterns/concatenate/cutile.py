# The first tiles of each band of rows are copied from a, and the rest from b, so no element has to choose.
#@ TILE = tune(4096 if numel(y) < 2**24 else 2048, 2048, 4096)
#@ WARPS = tune(4 if numel(y) < 2**24 else 8, 4, 8)
#@ ROWS = min(next_pow2(M), cdiv(TILE, next_pow2(min(A, B))))
#@ COLUMNS = TILE // ROWS
#@ constants(M, A, B, ROWS, COLUMNS)
#@ launch(concatenate, grid=cdiv(M, ROWS) * (cdiv(A, COLUMNS) + cdiv(B, COLUMNS)), args=[a, b, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import fetch
from isokern.cutile_tiles import Matrix, store


@ct.kernel
def concatenate(
    a: Matrix,
    b: Matrix,
    y: Matrix,
    A: ct.Constant[int],
    B: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    seam = ct.cdiv(A, COLUMNS)
    down, across = ct.divmod(ct.bid(0), seam + ct.cdiv(B, COLUMNS))
    if across < seam:
        store(y.slice(1, 0, A), (down, across), fetch(a, (down, across), (ROWS, COLUMNS)))
    else:
        store(y.slice(1, A, A + B), (down, across - seam), fetch(b, (down, across - seam), (ROWS, COLUMNS)))
