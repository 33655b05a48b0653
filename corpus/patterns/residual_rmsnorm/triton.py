# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(8, 16, 32)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ BYTES = 4 * M * N * itemsize(T)
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(residual_rmsnorm, grid=cdiv(M, ROWS), args=[x, residual, weight, total, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def residual_rmsnorm(
    x,
    residual,
    weight,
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
    w = load_row(weight, 0, N, COLUMNS)
    tl.store(total + offsets, h, inside)
    tl.store(y + offsets, h * tl.rsqrt(tl.sum(h * h, 1, keep_dims=True) * (1 / N) + 1e-6) * w, inside)
