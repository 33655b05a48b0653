# A block holds whole rows in one tile, so each is read once. With the row at hand the variance is a second
# pass about the mean, which does not cancel as E[x²] - E[x]² does.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(64 if itemsize(T) == 2 or N > 8192 else 32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ BYTES = 2 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(layer_norm, grid=cdiv(M, ROWS), args=[x, weight, bias, y], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rows import normalise
from isokern.triton_tiles import load_streamed, locate


@triton.jit
def layer_norm(
    x,
    weight,
    bias,
    y,
    M: tl.constexpr,
    N: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BYTES: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    h = load_streamed(x + offsets, inside, BYTES)
    tl.store(y + offsets, normalise(h, weight, bias, N, COLUMNS), inside)
