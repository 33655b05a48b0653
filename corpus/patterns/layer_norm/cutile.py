# A block holds whole rows in one tile, so each is read once. With the row at hand the variance is a second
# pass about the mean, which does not cancel as E[x²] - E[x]² does.
#@ TILE = tune(2048, 1024, 4096, 8192)
#@ PER_THREAD = tune(16 if N <= 2048 else 32, 8, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(layer_norm, grid=cdiv(M, ROWS), args=[x, weight, bias, y], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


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
    h = load(x, (ct.bid(0), 0), (ROWS, COLUMNS))
    inside = ct.arange(COLUMNS, dtype=ct.int32)[None, :] < N
    centred = ct.where(inside, h - ct.sum(h, 1, keepdims=True) * (1 / N), 0.0)
    scale = ct.rsqrt(ct.sum(centred * centred, 1, keepdims=True) * (1 / N) + 1e-5)
    w, b = load_row(weight, 0, COLUMNS), load_row(bias, 0, COLUMNS)
    store(y, (ct.bid(0), 0), centred * scale * w + b)
