# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 8, 16)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ BYTES = 4 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(residual_layer_norm, grid=cdiv(M, ROWS), args=[x, residual, weight, bias, total, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rows import normalise
from isokern.triton_tiles import load_streamed, locate


@triton.jit
def residual_layer_norm(
    x,
    residual,
    weight,
    bias,
    total,
    y,
    M: tl.constexpr,
    N: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BYTES: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    h = load_streamed(x + offsets, inside, BYTES) + load_streamed(residual + offsets, inside, BYTES)
    tl.store(total + offsets, h, inside)
    tl.store(y + offsets, normalise(h, weight, bias, N, COLUMNS), inside)
