# Each of the Thomas algorithm's three recurrences composes simple maps, so each is a scan along a tile of
# whole systems: fractions for the pivots, then straight lines downwards and upwards.
#@ TILE = tune(256, 512, 1024)
#@ WARPS = tune(2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ require(N <= 4096)
#@ constants(B, N, ROWS, COLUMNS)
#@ launch(solve, grid=cdiv(B, ROWS), args=[lower, diagonal, upper, rhs, x],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, divide, load, store


def compose_pivots(b1, c1, d1, b2, c2, d2):
    """Maps p -> (p + b) / (c p + d), the first applied first."""
    scale = divide(1.0, 1 + b2 * c1)
    return (b1 + b2 * d1) * scale, (c2 + d2 * c1) * scale, (c2 * b1 + d2 * d1) * scale


def compose_lines(slope1, offset1, slope2, offset2):
    return slope2 * slope1, slope2 * offset1 + offset2


@ct.kernel
def solve(
    lower: Matrix,
    diagonal: Matrix,
    upper: Matrix,
    rhs: Matrix,
    x: Matrix,
    N: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    at, shape = (ct.bid(0), 0), (ROWS, COLUMNS)
    rows = ct.bid(0) * ROWS + ct.arange(ROWS, dtype=ct.int32)[:, None]
    columns = ct.arange(COLUMNS, dtype=ct.int32)[None, :]
    a = ct.where(columns > 0, load(lower, at, shape), 0.0)
    c = ct.where(columns < N - 1, load(upper, at, shape), 0.0)
    c_above = ct.gather(upper, (rows, columns - 1))
    scale, d = divide(1.0, ct.where(columns < N, load(diagonal, at, shape), 1.0)), load(rhs, at, shape)
    # A pivot is diagonal - a * c_above / the one before, and the first follows an infinite one.
    maps = (-a * c_above * scale, scale, ct.zeros(shape, ct.float32))
    _, inverses, _ = ct.scan(maps, 1, compose_pivots, (0.0, 0.0, 1.0))
    _, d = ct.scan((-a * inverses, d * inverses), 1, compose_lines, (1.0, 0.0))
    _, unknowns = ct.scan((-c * inverses, d), 1, compose_lines, (1.0, 0.0), reverse=True)
    store(x, at, unknowns)
