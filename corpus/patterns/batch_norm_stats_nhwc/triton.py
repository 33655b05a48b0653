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
#@        options=dict(num_warps=8))
#@ launch(finish, grid=cdiv(C, 8), args=[view(x, [M, C]), sums, squares, mean, rstd],
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_columns import end_of, median_of, store_row, store_statistics, sum_down, sum_parts
from isokern.triton_tiles import load_once, load_row, locate


@triton.jit
def load_pivot(x, across, M: tl.constexpr, C: tl.constexpr, COLUMNS: tl.constexpr):
    return median_of(
        load_row(x + M // 8 * C, across, C, COLUMNS),
        load_row(x + 3 * M // 8 * C, across, C, COLUMNS),
        load_row(x + 5 * M // 8 * C, across, C, COLUMNS),
        load_row(x + 7 * M // 8 * C, across, C, COLUMNS),
    )


@triton.jit
def sum_rows(
    x,
    sums,
    squares,
    M: tl.constexpr,
    C: tl.constexpr,
    STEPS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    across, part = tl.program_id(0), tl.program_id(1)
    pivot = load_pivot(x, across, M, C, COLUMNS)
    first, second = tl.zeros([ROWS, COLUMNS], tl.float32), tl.zeros([ROWS, COLUMNS], tl.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M, ROWS)):
        offsets, inside = locate(down, across, M, C, ROWS, COLUMNS)
        h = load_once(x + offsets, inside)
        shifted = tl.where(inside, h - pivot, 0.0)
        first += h
        second += shifted * shifted
    store_row(sums, part, across, C, sum_down(first))
    store_row(squares, part, across, C, sum_down(second))


@triton.jit
def finish(x, sums, squares, mean, rstd, M: tl.constexpr, C: tl.constexpr, PARTS: tl.constexpr):
    across = tl.program_id(0)
    pivot = load_pivot(x, across, M, C, 8)
    total, total_squares = sum_parts(sums, across, PARTS, C, 8), sum_parts(squares, across, PARTS, C, 8)
    store_statistics(mean, rstd, across, C, M, pivot, total, total_squares)
