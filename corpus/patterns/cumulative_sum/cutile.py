# A block walks its rows tile by tile, and carries their sums along. Where the rows are too few to fill the
# device, each tile gets a block, and a first launch sums the tiles so that each knows where to start.
#@ TILE = tune(4096 if N > 65536 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(TILE, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ TILES = cdiv(N, COLUMNS)
#@ PARTS = TILES if M < SMS and TILES > 4 else 1
#@ STEPS = TILES // PARTS
#@ SLOTS = next_pow2(PARTS)
#@ constants(M, N, ROWS, COLUMNS, PARTS, STEPS, SLOTS)
#@ totals = scratch(f32, [M, PARTS])
#@ launch(sum_parts, grid=[M, PARTS], args=[x, totals], when=PARTS > 1, options=dict(num_worker_warps=WARPS))
#@ launch(scan, grid=[cdiv(M, ROWS), PARTS], args=[x, totals, y], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, load, store


@ct.kernel
def sum_parts(x: Matrix, totals: Matrix, COLUMNS: ct.Constant[int]):
    at = (ct.bid(0), ct.bid(1))
    store(totals, at, ct.sum(load(x, at, (1, COLUMNS)), 1, keepdims=True))


@ct.kernel
def scan(
    x: Matrix,
    totals: Matrix,
    y: Matrix,
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    PARTS: ct.Constant[int],
    STEPS: ct.Constant[int],
    SLOTS: ct.Constant[int],
):
    down, part = ct.bid(0), ct.bid(1)
    tile = load(x, (down, part), (ROWS, COLUMNS))
    carry = ct.zeros((ROWS, 1), ct.float32)
    if PARTS > 1:
        parts = ct.arange(SLOTS, dtype=ct.int32)
        carry += ct.sum(ct.gather(totals, (down, parts), mask=parts < part))
    for across in range(part + 1, part + STEPS):
        following = load(x, (down, across), (ROWS, COLUMNS))
        store(y, (down, across - 1), carry + ct.cumsum(tile, 1))
        carry, tile = carry + ct.sum(tile, 1, keepdims=True), following
    store(y, (down, part + STEPS - 1), carry + ct.cumsum(tile, 1))
