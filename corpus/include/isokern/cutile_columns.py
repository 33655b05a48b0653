"""Sums down columns that are split among blocks, for the cuTile ports. triton_columns.py is its twin."""

import cuda.tile as ct

from isokern.cutile_tiles import load, max_or_nan, store


def end_of(part, steps, length, tile):
    """Where a part of `steps` tiles ends, in tiles. The last may be short."""
    return ct.minimum((part + 1) * steps, ct.cdiv(length, tile))


def load_ahead(array, index, shape):
    """For a loop, in f32. Only wide rows gain from TMA, whose loads the compiler pipelines."""
    if shape[1] < 4096:
        return load(array, index, shape)
    return ct.load(array, index, shape, padding_mode=ct.PaddingMode.ZERO, latency=10).astype(ct.float32)


def load_column(vector, down, rows):
    """A piece of a vector with a value for each row, shaped to broadcast over the columns."""
    return load(vector, (down,), (rows,))[:, None]


def store_row(vector, across, row):
    """A piece of a vector, given as a tile of 1 x columns."""
    store(vector, (across,), row.reshape((row.shape[1],)))


def sum_down(tile):
    return ct.sum(tile, 0, keepdims=True)


def sum_all(tile):
    """As a tile of 1 x 1. Along the rows first: down the columns, every element would cross between warps."""
    return ct.sum(ct.sum(tile, -1)).reshape((1, 1))


def sum_parts(partial, across, parts, columns):
    """Adds the rows of a matrix of partial sums, read in one tile so that no load waits for another."""
    return sum_down(load(partial, (0, across), (ct.static_eval(1 << (parts - 1).bit_length()), columns)))


def locate_in_channel(x, channel, step, columns):
    """The tiles of one channel of B x C x PLANE, numbered by `step`: `columns` pixels of several images."""
    across = ct.cdiv(x.shape[2], columns)
    return step // across, channel, step % across


def store_statistics(mean, rstd, across, count, pivot, sums, squares):
    """A batch norm's, from the sums of x and of (x - pivot)² over `count` values."""
    centre = sums * (1 / count)
    store_row(mean, across, centre)
    store_row(
        rstd,
        across,
        ct.rsqrt(max_or_nan(squares * (1 / count) - (centre - pivot) * (centre - pivot), 0.0) + 1e-5),
    )


def median_of(a, b, c, d):
    """The mean of the middle two. As a pivot, unlike their mean, it ignores one that is far from the rest."""
    lower = ct.maximum(ct.minimum(a, b), ct.minimum(c, d))
    return (lower + ct.minimum(ct.maximum(a, b), ct.maximum(c, d))) * 0.5
