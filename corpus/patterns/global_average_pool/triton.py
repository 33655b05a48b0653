# A plane is a row, and a block holds whole rows in one tile.
#@ M = B * C
#@ N = H * W
#@ TILE = tune(4096, 8192)
#@ PER_THREAD = tune(32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(global_average_pool, grid=cdiv(M, ROWS), args=[view(x, [M, N]), view(y, [M])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_once, locate, span


@triton.jit
def global_average_pool(x, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    offsets, inside = locate(tl.program_id(0), 0, M, N, ROWS, COLUMNS)
    rows, real = span(tl.program_id(0), ROWS, M)
    tl.store(y + rows, tl.sum(load_once(x + offsets, inside), 1) * (1 / N), real)
