# A block takes a tile of a few rows, which share one load of the scale.
#@ TILE = tune(512, 1024, 2048)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(128, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(residual_scale_cast, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[residual, branch, scale, h, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def residual_scale_cast(
    residual: Matrix,
    branch: Matrix,
    scale: Vector,
    h: Matrix,
    y: Matrix,
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    down, across = ct.divmod(ct.bid(0), ct.cdiv(h.shape[1], COLUMNS))
    r, b = load(residual, (down, across), (ROWS, COLUMNS)), load(branch, (down, across), (ROWS, COLUMNS))
    total = r + b * load_row(scale, across, COLUMNS)
    store(h, (down, across), total)
    store(y, (down, across), total)
