# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 8, 16)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ BYTES = 4 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(residual_layer_norm, grid=cdiv(M, ROWS), args=[x, residual, weight, bias, total, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rows import normalise
from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def residual_layer_norm(
    x: Matrix,
    residual: Matrix,
    weight: Vector,
    bias: Vector,
    total: Matrix,
    y: Matrix,
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    at, shape = (ct.bid(0), 0), (ROWS, COLUMNS)
    h = load(x, at, shape) + load(residual, at, shape)
    store(total, at, h)
    store(y, at, normalise(h, weight, bias, N, COLUMNS))
