# A block holds whole rows in one tile, so each is read once. With the row at hand the variance is a second
# pass about the mean, which does not cancel as E[x²] - E[x]² does.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(64 if itemsize(T) == 2 or N > 8192 else 32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ BYTES = 2 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(layer_norm, grid=cdiv(M, ROWS), args=[x, weight, bias, y], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rows import normalise
from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def layer_norm(
    x: Matrix,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    store(y, (ct.bid(0), 0), normalise(load(x, (ct.bid(0), 0), (ROWS, COLUMNS)), weight, bias, N, COLUMNS))
