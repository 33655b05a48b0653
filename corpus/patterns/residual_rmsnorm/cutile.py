# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(8, 16, 32)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ BYTES = 4 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(residual_rmsnorm, grid=cdiv(M, ROWS), args=[x, residual, weight, total, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def residual_rmsnorm(
    x: Matrix,
    residual: Matrix,
    weight: Vector,
    total: Matrix,
    y: Matrix,
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    at, shape = (ct.bid(0), 0), (ROWS, COLUMNS)
    h = load(x, at, shape) + load(residual, at, shape)
    w = load_row(weight, 0, COLUMNS)
    store(total, at, h)
    store(y, at, h * ct.rsqrt(ct.sum(h * h, 1, keepdims=True) * (1 / N) + 1e-6) * w)
