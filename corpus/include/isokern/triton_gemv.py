"""The end of a split matrix-vector product, for the Triton ports. cutile_gemv.py is its twin."""

import triton
import triton.language as tl

from isokern.triton_tiles import load_once, locate, span


@triton.jit
def store_sums(sums, totals, N: tl.constexpr, ROWS: tl.constexpr):
    """On a grid of [tiles of rows, parts]."""
    rows, real = span(tl.program_id(0), ROWS, N)
    tl.store(sums + tl.program_id(1) * N + rows, totals, real)


@triton.jit
def add_parts(partial, y, N: tl.constexpr, PARTS: tl.constexpr, DEPTH: tl.constexpr, TILE: tl.constexpr):
    offsets, inside = locate(0, tl.program_id(0), PARTS, N, DEPTH, TILE)
    store_sums(y, tl.sum(load_once(partial + offsets, inside), 0), N, TILE)
