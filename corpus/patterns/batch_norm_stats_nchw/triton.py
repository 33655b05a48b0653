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
#@        options=dict(num_warps=8))
#@ launch(finish, grid=cdiv(C, 16), args=[pivots, sums, squares, mean, rstd], when=PARTS > 1,
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_columns import (
    end_of,
    locate_in_channel,
    median_of,
    store_row,
    store_statistics,
    sum_parts,
)
from isokern.triton_tiles import load_once, load_row


@triton.jit
def sum_channel(
    x,
    pivots,
    sums,
    squares,
    mean,
    rstd,
    B: tl.constexpr,
    C: tl.constexpr,
    PLANE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    TILES: tl.constexpr,
    STEPS: tl.constexpr,
    PARTS: tl.constexpr,
):
    channel, part = tl.program_id(0), tl.program_id(1)
    pivot = tl.zeros([1, 1], tl.float32) + median_of(
        tl.load(x + B // 8 * C * PLANE + channel * PLANE + PLANE // 8).to(tl.float32),
        tl.load(x + 3 * B // 8 * C * PLANE + channel * PLANE + 3 * PLANE // 8).to(tl.float32),
        tl.load(x + 5 * B // 8 * C * PLANE + channel * PLANE + 5 * PLANE // 8).to(tl.float32),
        tl.load(x + 7 * B // 8 * C * PLANE + channel * PLANE + 7 * PLANE // 8).to(tl.float32),
    )
    first, second = tl.zeros([ROWS, COLUMNS], tl.float32), tl.zeros([ROWS, COLUMNS], tl.float32)
    for step in range(part * STEPS, end_of(part, STEPS, TILES, 1)):
        offsets, inside = locate_in_channel(channel, step, B, C, PLANE, ROWS, COLUMNS)
        h = load_once(x + offsets, inside)
        shifted = tl.where(inside, h - pivot, 0.0)
        first += h
        second += shifted * shifted
    total, total_squares = tl.sum(first, keep_dims=True), tl.sum(second, keep_dims=True)
    if PARTS == 1:
        store_statistics(mean, rstd, channel, C, B * PLANE, pivot, total, total_squares)
    else:
        store_row(sums, part, channel, C, total)
        store_row(squares, part, channel, C, total_squares)
        if part == 0:
            store_row(pivots, 0, channel, C, pivot)


@triton.jit
def finish(
    pivots,
    sums,
    squares,
    mean,
    rstd,
    B: tl.constexpr,
    C: tl.constexpr,
    PLANE: tl.constexpr,
    PARTS: tl.constexpr,
):
    across = tl.program_id(0)
    total, total_squares = sum_parts(sums, across, PARTS, C, 16), sum_parts(squares, across, PARTS, C, 16)
    store_statistics(mean, rstd, across, C, B * PLANE, load_row(pivots, across, C, 16), total, total_squares)
