"""Moves of elements, for the Triton ports. cutile_rearrange.py is its twin."""

import triton
import triton.language as tl

from isokern.triton_tiles import SHORT_STREAM_BYTES, locate


@triton.jit
def fetch(pointers, inside, BYTES: tl.constexpr = 0):
    """load_streamed(), in the elements' own dtype."""
    return tl.load(pointers, inside, eviction_policy="evict_first" if BYTES <= SHORT_STREAM_BYTES else "")


@triton.jit
def transpose_tile(
    x, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr, BYTES: tl.constexpr
):
    """One tile of a batch of M x N matrices, on a grid of [tiles of a matrix, matrices]."""
    down, across = tl.program_id(0) // tl.cdiv(N, COLUMNS), tl.program_id(0) % tl.cdiv(N, COLUMNS)
    matrix = tl.program_id(1).to(tl.int64) * (M * N)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    tile = fetch(x + matrix + offsets, inside, BYTES)
    offsets, inside = locate(across, down, N, M, COLUMNS, ROWS)
    tl.store(y + matrix + offsets, tl.trans(tile), inside)
