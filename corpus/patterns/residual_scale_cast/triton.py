# A block takes a tile of a few rows, which share one load of the scale.
#@ TILE = tune(512, 1024, 2048)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(128, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(residual_scale_cast, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[residual, branch, scale, h, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def residual_scale_cast(
    residual, branch, scale, h, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    BYTES: tl.constexpr = 12 * M * N
    down, across = tl.program_id(0) // tl.cdiv(N, COLUMNS), tl.program_id(0) % tl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    r, b = load_streamed(residual + offsets, inside, BYTES), load_streamed(branch + offsets, inside, BYTES)
    total = r + b * load_row(scale, across, N, COLUMNS)
    tl.store(h + offsets, total, inside)
    tl.store(y + offsets, total, inside)
