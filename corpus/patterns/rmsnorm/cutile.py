# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(16 if N <= 2048 or M <= SMS else 32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(rmsnorm, grid=cdiv(M, ROWS), args=[x, weight, y], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def rmsnorm(
    x: Matrix,
    weight: Vector,
    y: Matrix,
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    h, w = load(x, (ct.bid(0), 0), (ROWS, COLUMNS)), load_row(weight, 0, COLUMNS)
    scale = ct.rsqrt(ct.sum(h * h, 1, keepdims=True) * (1 / N) + 1e-6)
    store(y, (ct.bid(0), 0), h * scale * w)
