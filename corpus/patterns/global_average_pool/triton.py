# A plane is a row. A block adds up a few slices of its rows and then reduces once, since for short rows the
# shuffles of a reduction cost more than the loads.
#@ M = B * C
#@ N = H * W
#@ SLICES = tune(8, 4, 16)
#@ TILE = tune(512, 1024)
#@ COLUMNS = cdiv(next_pow2(N), SLICES)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, max(4, COLUMNS // 256))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(global_average_pool, grid=cdiv(M, ROWS), args=[view(x, [M, N]), view(y, [M])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import locate, span


@triton.jit
def global_average_pool(x, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    for across in tl.static_range((N + COLUMNS - 1) // COLUMNS):
        offsets, inside = locate(tl.program_id(0), across, M, N, ROWS, COLUMNS)
        total += tl.load(x + offsets, inside, 0.0).to(tl.float32)
    rows, real = span(tl.program_id(0), ROWS, M)
    tl.store(y + rows, tl.sum(total, 1) * (1 / N), real)
