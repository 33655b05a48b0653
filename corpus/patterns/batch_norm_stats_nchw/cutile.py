# One pass, with the squares taken about the median of four far-apart values of the channel: that is near
# enough to its mean that the variance does not cancel. A second launch adds the parts of channels that were
# split.
#@ TILE = tune(8192 if C >= SMS and H * W > 256 else 4096, 4096, 8192)
#@ WAVES = tune(2 if TILE == 8192 else 8, 2, 4, 8)
#@ PLANE = H * W
#@ COLUMNS = min(128 if PLANE % 256 else 256, next_pow2(PLANE))
#@ ROWS = min(TILE // COLUMNS, next_pow2(B))
#@ TILES = cdiv(B, ROWS) * cdiv(PLANE, COLUMNS)
#@ STEPS = split_chunk(TILES, split_parts(TILES, C, max(1, WAVES * SMS // C) * C, 0, 4), 1)
#@ PARTS = cdiv(TILES, STEPS)
#@ constants(B, C, PLANE, ROWS, COLUMNS, TILES, STEPS, PARTS)
#@ pivots = scratch(f32, [C])
#@ sums = scratch(f32, [PARTS, C])
#@ squares = scratch(f32, [PARTS, C])
#@ launch(sum_channel, grid=[C, PARTS], args=[view(x, [B, C, PLANE]), pivots, sums, squares, mean, rstd],
#@        options=dict(num_worker_warps=8))
#@ launch(finish, grid=cdiv(C, 16), args=[pivots, sums, squares, mean, rstd], when=PARTS > 1,
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_columns import (
    end_of,
    locate_in_channel,
    median_of,
    store_row,
    store_statistics,
    sum_all,
    sum_parts,
)
from isokern.cutile_tiles import Cuboid, Matrix, Vector, load, load_row, store


@ct.kernel
def sum_channel(
    x: Cuboid,
    pivots: Vector,
    sums: Matrix,
    squares: Matrix,
    mean: Vector,
    rstd: Vector,
    B: ct.Constant[int],
    PLANE: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    TILES: ct.Constant[int],
    STEPS: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    channel, part = ct.bid(0), ct.bid(1)
    pivot = median_of(
        load(x, (B // 8, channel, PLANE // 8), (1, 1, 1)).reshape((1, 1)),
        load(x, (3 * B // 8, channel, 3 * PLANE // 8), (1, 1, 1)).reshape((1, 1)),
        load(x, (5 * B // 8, channel, 5 * PLANE // 8), (1, 1, 1)).reshape((1, 1)),
        load(x, (7 * B // 8, channel, 7 * PLANE // 8), (1, 1, 1)).reshape((1, 1)),
    )
    first, second = ct.zeros((ROWS, COLUMNS), ct.float32), ct.zeros((ROWS, COLUMNS), ct.float32)
    for step in range(part * STEPS, end_of(part, STEPS, TILES, 1)):
        down, _, across = locate_in_channel(x, channel, step, COLUMNS)
        h = load(x, (down, channel, across), (ROWS, 1, COLUMNS)).reshape((ROWS, COLUMNS))
        real_images = down * ROWS + ct.arange(ROWS, dtype=ct.int32)[:, None] < B
        real_pixels = across * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)[None, :] < PLANE
        shifted = ct.where(real_images & real_pixels, h - pivot, 0.0)
        first += h
        second += shifted * shifted
    total, total_squares = sum_all(first), sum_all(second)
    if PARTS == 1:
        store_statistics(mean, rstd, channel, B * PLANE, pivot, total, total_squares)
    else:
        store(sums, (part, channel), total)
        store(squares, (part, channel), total_squares)
        if part == 0:
            store_row(pivots, channel, pivot)


@ct.kernel
def finish(
    pivots: Vector,
    sums: Matrix,
    squares: Matrix,
    mean: Vector,
    rstd: Vector,
    B: ct.Constant[int],
    PLANE: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    across = ct.bid(0)
    total, total_squares = sum_parts(sums, across, PARTS, 16), sum_parts(squares, across, PARTS, 16)
    store_statistics(mean, rstd, across, B * PLANE, load_row(pivots, across, 16), total, total_squares)
