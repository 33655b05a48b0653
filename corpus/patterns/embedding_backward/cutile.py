# Clears the table, then adds a tile of the gradient to its rows with atomics that order nothing.
#@ ROWS = tune(4, 2, 8, 16)
#@ COLUMNS = min(256, next_pow2(D))
#@ constants(M, D, ROWS, COLUMNS)
#@ zero(dtable)
#@ launch(scatter, grid=[cdiv(D, COLUMNS), cdiv(M, ROWS)], args=[dy, ids, dtable],
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load


@ct.kernel
def scatter(dy: Matrix, ids: Vector, dtable: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    across, down = ct.bid(0), ct.bid(1)
    # Tokens past the end get a row outside the table, which the atomics skip.
    rows = ct.gather(ids, down * ROWS + ct.arange(ROWS, dtype=ct.int32), padding_value=-1).astype(ct.int32)
    columns = across * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)
    gradient = load(dy, (down, across), (ROWS, COLUMNS))
    ct.atomic_add(dtable, (rows[:, None], columns[None, :]), gradient, memory_order=ct.MemoryOrder.RELAXED)
