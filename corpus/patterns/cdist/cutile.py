# |x - y|^2 = |x|^2 + |y|^2 - 2 x.y makes this a matrix product, with half the arithmetic of the differences.
# That cancels for points that are close, so a tile in which it loses more than a bit starts again from the
# differences. Points of few dimensions, which are often close, start there.
#@ ROWS = tune(128 if K >= 64 else 32, 64, 128)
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
        dots = ct.zeros((ROWS, COLUMNS), ct.float32)
        x_squares, y_squares = ct.zeros((ROWS, 16), ct.float32), ct.zeros((COLUMNS, 16), ct.float32)
        for step in range(ct.cdiv(K, 16)):
            from_x, from_y = (
                load_tile(x, (down, step), (ROWS, 16)),
                load_tile(y, (across, step), (COLUMNS, 16)),
            )
            dots = ct.mma(from_x, ct.transpose(from_y), dots)
            x_squares += from_x * from_x
            y_squares += from_y * from_y
        norms = ct.sum(x_squares, 1)[:, None] + ct.sum(y_squares, 1)[None, :]
        squares = norms - 2 * dots
        if ct.min((4 * dots <= norms).astype(ct.int32)) == 0:
            squares = by_differences(x, y, ROWS, COLUMNS)
    store(distances, (down, across), ct.sqrt(squares, rounding_mode=ct.RoundingMode.APPROX))
