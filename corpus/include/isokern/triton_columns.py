"""Sums down columns that are split among blocks, for the Triton ports. cutile_columns.py is its twin."""

import triton
import triton.language as tl

from isokern.triton_tiles import locate, max_or_nan, span


@triton.jit
def end_of(part, STEPS: tl.constexpr, LENGTH: tl.constexpr, TILE: tl.constexpr):
    """Where a part of STEPS tiles ends, in tiles. The last may be short."""
    return tl.minimum((part + 1) * STEPS, (LENGTH + TILE - 1) // TILE)


@triton.jit
def load_column(vector, down, M: tl.constexpr, ROWS: tl.constexpr):
    """A piece of a vector with a value for each row, shaped to broadcast over the columns."""
    rows, inside = span(down, ROWS, M)
    return tl.load(vector + rows, inside, 0.0)[:, None]


@triton.jit
def store_row(matrix, down, across, N: tl.constexpr, row):
    """A piece of one row, given as a tile of 1 x COLUMNS. A vector is a matrix of one row."""
    offsets, inside = locate(0, across, 1, N, 1, row.shape[1].value)
    tl.store(matrix + down * N + offsets, row, inside)


@triton.jit
def sum_down(tile):
    return tl.sum(tile, 0, keep_dims=True)


@triton.jit
def sum_parts(partial, across, PARTS: tl.constexpr, N: tl.constexpr, COLUMNS: tl.constexpr):
    """Adds the rows of a matrix of partial sums, read in one tile so that no load waits for another."""
    offsets, inside = locate(0, across, PARTS, N, triton.next_power_of_2(PARTS), COLUMNS)
    return sum_down(tl.load(partial + offsets, inside, 0.0))


@triton.jit
def locate_in_channel(
    channel,
    step,
    B: tl.constexpr,
    C: tl.constexpr,
    PLANE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """The tiles of one channel of B x C x PLANE, numbered by `step`: COLUMNS pixels of ROWS images."""
    across = (PLANE + COLUMNS - 1) // COLUMNS
    images, real_images = span(step // across, ROWS, B)
    pixels, real_pixels = span(step % across, COLUMNS, PLANE)
    if B * C * PLANE >= 2**31:
        images = images.to(tl.int64)
    return (images[:, None] * C + channel) * PLANE + pixels[None, :], real_images[:, None] & real_pixels[
        None, :
    ]


@triton.jit
def store_statistics(mean, rstd, across, C: tl.constexpr, COUNT: tl.constexpr, pivot, sums, squares):
    """A batch norm's, from the sums of x and of (x - pivot)² over COUNT values."""
    centre = sums * (1 / COUNT)
    store_row(mean, 0, across, C, centre)
    store_row(
        rstd,
        0,
        across,
        C,
        tl.rsqrt(max_or_nan(squares * (1 / COUNT) - (centre - pivot) * (centre - pivot), 0.0) + 1e-5),
    )


@triton.jit
def median_of(a, b, c, d):
    """The mean of the middle two. As a pivot, unlike their mean, it ignores one that is far from the rest."""
    lower = tl.maximum(tl.minimum(a, b), tl.minimum(c, d))
    return (lower + tl.minimum(tl.maximum(a, b), tl.maximum(c, d))) * 0.5
