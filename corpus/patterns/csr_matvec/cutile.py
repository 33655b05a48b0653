# A block takes a few short rows or one long one, and walks them together, SPAN entries of each at a time,
# until the longest ends.
#@ TILE = tune(256 if E < 32 * R else 512, 256, 512, 1024)
#@ WARPS = tune(2 if E < 32 * R else 4, 2, 4)
#@ SPAN = min(TILE, next_pow2(cdiv(2 * E, R)))
#@ ROWS = TILE // SPAN
#@ constants(R, ROWS, SPAN)
#@ launch(multiply, grid=cdiv(R, ROWS), args=[offsets, columns, values, x, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Vector, store


@ct.kernel
def multiply(
    offsets: Vector,
    columns: Vector,
    values: Vector,
    x: Vector,
    y: Vector,
    ROWS: ct.Constant[int],
    SPAN: ct.Constant[int],
):
    rows = ct.bid(0) * ROWS + ct.arange(ROWS, dtype=ct.int32)
    begin, end = ct.gather(offsets, rows), ct.gather(offsets, rows + 1)
    total = ct.zeros((ROWS, SPAN), ct.float32)
    for step in range(0, ct.max(end - begin), SPAN):
        entries = begin[:, None] + step + ct.arange(SPAN, dtype=ct.int32)[None, :]
        inside = entries < end[:, None]
        where = ct.gather(columns, entries, mask=inside, check_bounds=False)
        factors = ct.gather(x, where, mask=inside, check_bounds=False)
        total += ct.gather(values, entries, mask=inside, check_bounds=False) * factors
    store(y, (ct.bid(0),), ct.sum(total, 1))
