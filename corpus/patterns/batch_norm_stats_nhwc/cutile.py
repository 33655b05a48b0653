# One pass. All the blocks square about the same pivot, the median of four far-apart pixels: it is near enough
# to the mean that the variance does not cancel, and a second launch merges the parts by plain addition.
#@ ROWS = tune(64, 128)
#@ WAVES = tune(2 if B * H * W * C < 2**24 else 3, 2, 3, 4)
#@ M = B * H * W
#@ COLUMNS = min(64, next_pow2(C))
#@ TILES = cdiv(C, COLUMNS)
#@ CHUNK = split_chunk(M, split_parts(M, TILES, max(1, WAVES * SMS // TILES) * TILES, 256, 128), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ constants(M, C, ROWS, COLUMNS, PARTS, STEPS=CHUNK // ROWS)
#@ sums = scratch(f32, [PARTS, C])
#@ squares = scratch(f32, [PARTS, C])
#@ launch(sum_rows, grid=[TILES, PARTS], args=[view(x, [M, C]), sums, squares],
#@        options=dict(num_worker_warps=8))
#@ launch(finish, grid=cdiv(C, 8), args=[view(x, [M, C]), sums, squares, mean, rstd],
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_columns import end_of, median_of, store_statistics, sum_down, sum_parts
from isokern.cutile_tiles import Matrix, Vector, load, store


def load_pivot(x, across, rows, columns):
    return median_of(
        load(x, (rows // 8, across), (1, columns)),
        load(x, (3 * rows // 8, across), (1, columns)),
        load(x, (5 * rows // 8, across), (1, columns)),
        load(x, (7 * rows // 8, across), (1, columns)),
    )


@ct.kernel
def sum_rows(
    x: Matrix,
    sums: Matrix,
    squares: Matrix,
    M: ct.Constant[int],
    STEPS: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    across, part = ct.bid(0), ct.bid(1)
    pivot = load_pivot(x, across, M, COLUMNS)
    first, second = ct.zeros((ROWS, COLUMNS), ct.float32), ct.zeros((ROWS, COLUMNS), ct.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M, ROWS)):
        h = load(x, (down, across), (ROWS, COLUMNS))
        shifted = h - pivot
        if M % ROWS != 0:
            shifted = ct.where(down * ROWS + ct.arange(ROWS, dtype=ct.int32)[:, None] < M, shifted, 0.0)
        first += h
        second += shifted * shifted
    store(sums, (part, across), sum_down(first))
    store(squares, (part, across), sum_down(second))


@ct.kernel
def finish(
    x: Matrix,
    sums: Matrix,
    squares: Matrix,
    mean: Vector,
    rstd: Vector,
    M: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    across = ct.bid(0)
    pivot = load_pivot(x, across, M, 8)
    total, total_squares = sum_parts(sums, across, PARTS, 8), sum_parts(squares, across, PARTS, 8)
    store_statistics(mean, rstd, across, M, pivot, total, total_squares)
