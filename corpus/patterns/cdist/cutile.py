# |x - y|^2 = |x|^2 + |y|^2 - 2 x.y makes this a matrix product, with half the arithmetic of the differences.
# That cancels for points that are close, so a tile in which it loses more than a bit starts again from the
# differences. Points of few dimensions, which are often close, start there.
#@ ROWS = tune(128 if K >= 64 else 16, 64, 32)
#@ COLUMNS = tune(128, 64)
#@ constants(M, N, K, ROWS, COLUMNS)
#@ launch(cdist, grid=[cdiv(M, ROWS), cdiv(N, COLUMNS)], args=[x, y, distances],
#@        options=dict(num_worker_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
import cuda.tile as ct

from isokern.cutile_matmul import load_tile
from isokern.cutile_tiles import Matrix, load, store


def by_differences(x, y, rows, columns):
    squares = ct.zeros((rows, columns), ct.float32)
    for k in range(x.shape[1]):
        difference = load(x, (ct.bid(0), k), (rows, 1)) - ct.transpose(load(y, (ct.bid(1), k), (columns, 1)))
        squares += difference * difference
    return squares


def norms_of(points, tile, rows):
    """In a loop of their own: within the product's, they would take the registers that it needs."""
    squares = ct.zeros((rows, 32), ct.float32)
    for step in range(ct.cdiv(points.shape[1], 32)):
        values = load(points, (tile, step), (rows, 32))
        squares += values * values
    return ct.sum(squares, 1)


@ct.kernel
def cdist(
    x: Matrix,
    y: Matrix,
    distances: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    down, across = ct.bid(0), ct.bid(1)
    if K < 64:
        squares = by_differences(x, y, ROWS, COLUMNS)
    else:
        x_norms, y_norms = norms_of(x, down, ROWS), norms_of(y, across, COLUMNS)
        dots = ct.zeros((ROWS, COLUMNS), ct.float32)
        for step in range(ct.cdiv(K, 8)):
            from_x, from_y = (
                load_tile(x, (down, step), (ROWS, 8)),
                load_tile(y, (across, step), (COLUMNS, 8)),
            )
            dots = ct.mma(from_x, ct.transpose(from_y), dots)
        norms = x_norms[:, None] + y_norms[None, :]
        squares = norms - 2 * dots
        if ct.min((4 * dots <= norms).astype(ct.int32)) == 0:
            squares = by_differences(x, y, ROWS, COLUMNS)
    store(distances, (down, across), ct.sqrt(squares, rounding_mode=ct.RoundingMode.APPROX))
