# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(2048, 1024)
#@ PER_THREAD = tune(16 if N <= 2048 or M <= SMS else 32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(rmsnorm, grid=cdiv(M, ROWS), args=[x, weight, y], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def rmsnorm(x, weight, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    h, w = load_streamed(x + offsets, inside, 4 * M * N), load_row(weight, 0, N, COLUMNS)
    scale = tl.rsqrt(tl.sum(h * h, 1, keep_dims=True) * (1 / N) + 1e-6)
    tl.store(y + offsets, h * scale * w, inside)
