# The first tiles of each band of rows are copied from a, and the rest from b, so no element has to choose.
#@ TILE = tune(4096 if numel(y) < 2**24 else 2048, 2048, 4096)
#@ WARPS = tune(4 if numel(y) < 2**24 else 8, 4, 8)
#@ ROWS = min(next_pow2(M), cdiv(TILE, next_pow2(min(A, B))))
#@ COLUMNS = TILE // ROWS
#@ constants(M, A, B, ROWS, COLUMNS)
#@ launch(concatenate, grid=cdiv(M, ROWS) * (cdiv(A, COLUMNS) + cdiv(B, COLUMNS)), args=[a, b, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import locate


@triton.jit
def copy_tile(
    x,
    y,
    down,
    across,
    M: tl.constexpr,
    N: tl.constexpr,
    OTHER: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    rows = down.to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    tl.store(y + rows * OTHER + offsets, fetch(x + offsets, inside, 4 * M * (N + OTHER)), inside)


@triton.jit
def concatenate(
    a, b, y, M: tl.constexpr, A: tl.constexpr, B: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    seam = tl.cdiv(A, COLUMNS)
    tiles = seam + tl.cdiv(B, COLUMNS)
    down, across = tl.program_id(0) // tiles, tl.program_id(0) % tiles
    if across < seam:
        copy_tile(a, y, down, across, M, A, B, ROWS, COLUMNS)
    else:
        copy_tile(b, y + A, down, across - seam, M, B, A, ROWS, COLUMNS)
