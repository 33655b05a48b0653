# A block takes a few short rows or one long one, and walks them together, SPAN entries of each at a time,
# until the longest ends.
#@ TILE = tune(256 if E < 32 * R else 512, 256, 512, 1024)
#@ WARPS = tune(2 if E < 32 * R else 4, 2, 4)
#@ SPAN = min(TILE, next_pow2(cdiv(2 * E, R)))
#@ ROWS = TILE // SPAN
#@ constants(R, ROWS, SPAN)
#@ launch(multiply, grid=cdiv(R, ROWS), args=[offsets, columns, values, x, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_once, span


@triton.jit
def multiply(offsets, columns, values, x, y, R: tl.constexpr, ROWS: tl.constexpr, SPAN: tl.constexpr):
    rows, real = span(tl.program_id(0), ROWS, R)
    begin, end = tl.load(offsets + rows, real, 0), tl.load(offsets + rows + 1, real, 0)
    total = tl.zeros([ROWS, SPAN], tl.float32)
    for step in range(0, tl.max(end - begin), SPAN):
        entries = begin[:, None] + step + tl.arange(0, SPAN)[None, :]
        inside = entries < end[:, None]
        where = tl.load(columns + entries, inside, 0, eviction_policy="evict_first")
        total += load_once(values + entries, inside) * tl.load(x + where, inside, 0.0)
    tl.store(y + rows, tl.sum(total, 1), real)
