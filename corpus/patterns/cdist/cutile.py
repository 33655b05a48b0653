# |x - y|^2 = |x|^2 + |y|^2 - 2 x.y makes this a matrix product, with half the arithmetic of the differences.
# That cancels for points that are close, so a tile in which it loses more than a bit starts again from the
# differences. Points of few dimensions, which are often close, start there. The compiler's f32 product meets
# bank conflicts if both operands run along the depth, so the launch that finds the norms also transposes y.
#@ ROWS = tune(64 if K >= 64 else 16 if M * N < 2**22 else 32, 32, 128)
#@ COLUMNS = tune(128 if K >= 256 or ROWS == 32 else 64, 64, 128)
#@ constants(M, N, K, ROWS, COLUMNS)
#@ x_norms = scratch(f32, [1, M])
#@ y_norms = scratch(f32, [1, N])
#@ turned = scratch(f32, [K, N])
#@ launch(prepare, grid=cdiv(M, 32) + cdiv(N, 32), args=[x, y, x_norms, y_norms, turned], when=K >= 64,
#@        options=dict(num_worker_warps=4))
#@ launch(cdist, grid=[cdiv(M, ROWS), cdiv(N, COLUMNS)], args=[x, y, x_norms, y_norms, turned, distances],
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


def find_norms(points, norms, turned, tile):
    squares = ct.zeros((32, 128), ct.float32)
    for step in range(ct.cdiv(points.shape[1], 128)):
        values = load(points, (tile, step), (32, 128))
        squares += values * values
        if turned is not None:
            store(turned, (step, tile), ct.transpose(values))
    store(norms, (0, tile), ct.sum(squares, 1)[None, :])


@ct.kernel
def prepare(x: Matrix, y: Matrix, x_norms: Matrix, y_norms: Matrix, turned: Matrix):
    if ct.bid(0) < ct.cdiv(y.shape[0], 32):
        find_norms(y, y_norms, turned, ct.bid(0))
    else:
        find_norms(x, x_norms, None, ct.bid(0) - ct.cdiv(y.shape[0], 32))


@ct.kernel
def cdist(
    x: Matrix,
    y: Matrix,
    x_norms: Matrix,
    y_norms: Matrix,
    turned: Matrix,
    distances: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    down, across = ct.bid(0), ct.bid(1)
    if K < 64:
        squares = by_differences(x, y, ROWS, COLUMNS)
    else:
        # Transposed, and in short steps, for the reasons that gemm_f32's port gives.
        depth = 8 if ROWS * COLUMNS >= 64 * 128 else 16
        sums = ct.zeros((COLUMNS, ROWS), ct.float32)
        for step in range(ct.cdiv(K, depth)):
            from_x, from_y = (
                load_tile(x, (down, step), (ROWS, depth)),
                load_tile(turned, (step, across), (depth, COLUMNS)),
            )
            sums = ct.mma(ct.transpose(from_y), ct.transpose(from_x), sums)
        dots = ct.transpose(sums)
        norms = ct.transpose(load(x_norms, (0, down), (1, ROWS))) + load(y_norms, (0, across), (1, COLUMNS))
        squares = norms - 2 * dots
        if ct.min((4 * dots <= norms).astype(ct.int32)) == 0:
            squares = by_differences(x, y, ROWS, COLUMNS)
    store(distances, (down, across), ct.sqrt(squares, rounding_mode=ct.RoundingMode.APPROX))
