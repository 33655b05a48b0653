"""Tiles of a row-major matrix, for the Triton ports. cutile_tiles.py is its twin."""

import triton
import triton.language as tl

LOG2E = tl.constexpr(1.4426950408889634)
SHORT_STREAM_BYTES = tl.constexpr(72_000_000)  # See pack.cuh.


@triton.jit
def span(tile, SIZE: tl.constexpr, LENGTH: tl.constexpr):
    """A tile's indices along one dimension, and which of them exist. Where tiles fit exactly, all do."""
    indices = tile * SIZE + tl.arange(0, SIZE)
    return indices, tl.full([SIZE], True, tl.int1) if LENGTH % SIZE == 0 else indices < LENGTH


@triton.jit
def with_flat_tile(work: tl.constexpr, arguments, TILE: tl.constexpr, COUNT: tl.constexpr):
    """Calls `work(offsets, inside, *arguments)` for the block's tile of a vector.

    A mask that may end within a pack makes every access narrow, so then only the last tile gets it.
    """
    tile = tl.program_id(0)
    if COUNT % 8 != 0 and tile < COUNT // TILE:
        work(tile * TILE + tl.arange(0, TILE), tl.full([TILE], True, tl.int1), *arguments)
    else:
        work(*span(tile, TILE, COUNT), *arguments)


@triton.jit
def locate(down, across, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """The offsets of a tile of an M x N matrix, and which of them lie inside it."""
    rows, real_rows = span(down, ROWS, M)
    columns, real_columns = span(across, COLUMNS, N)
    if M * N >= 2**31:
        rows = rows.to(tl.int64)
    return rows[:, None] * N + columns[None, :], real_rows[:, None] & real_columns[None, :]


@triton.jit
def load_once(pointers, inside, padding=0.0):
    """In f32. What is read only once should not push out of the cache what is read again."""
    return tl.load(pointers, inside, padding, eviction_policy="evict_first").to(tl.float32)


@triton.jit
def load_streamed(pointers, inside, BYTES: tl.constexpr, padding=0.0):
    """As load_once, in a kernel that also writes, and moves BYTES. Long streams do without the hint."""
    policy: tl.constexpr = "evict_first" if BYTES <= SHORT_STREAM_BYTES else ""
    return tl.load(pointers, inside, padding, eviction_policy=policy).to(tl.float32)


@triton.jit
def max_or_nan(a, b):
    """NaN if either is, as in PyTorch; tl.maximum and tl.max drop it."""
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)


@triton.jit
def load_row(vector, across, N: tl.constexpr, COLUMNS: tl.constexpr):
    """A piece of a vector that every row uses, in f32 and shaped to broadcast over the rows."""
    offsets, inside = locate(0, across, 1, N, 1, COLUMNS)
    return tl.load(vector + offsets, inside, 0.0).to(tl.float32)


@triton.jit
def min_or_nan(a, b):
    return tl.minimum(a, b, propagate_nan=tl.PropagateNan.ALL)


@triton.jit
def multiply(a, b):
    """For tl.reduce, since there is no tl.prod."""
    return a * b
