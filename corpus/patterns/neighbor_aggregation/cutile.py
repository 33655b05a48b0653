# A block takes a node, and gathers the features of a whole batch of its neighbours as one tile, so that their
# cache misses overlap. Summing each batch at once leaves the registers for more blocks.
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ WARPS = tune(1, 2)
#@ COLUMNS = min(128, next_pow2(F))
#@ constants(F, EDGES, COLUMNS)
#@ launch(aggregate, grid=[R, cdiv(F, COLUMNS)], args=[offsets, neighbors, weights, features, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, store


@ct.kernel
def aggregate(
    offsets,
    neighbors,
    weights,
    features: Matrix,
    y: Matrix,
    EDGES: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    node, across = ct.bid(0), ct.bid(1)
    columns = across * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)
    end = ct.gather(offsets, node + 1, check_bounds=False)
    total = ct.zeros((COLUMNS,), ct.float32)
    for first in range(ct.gather(offsets, node, check_bounds=False), end, EDGES):
        edges = first + ct.arange(EDGES, dtype=ct.int32)[:, None]
        rows = ct.gather(neighbors, edges, mask=edges < end, check_bounds=False)
        gathered = ct.gather(features, (rows, columns[None, :]), mask=edges < end)
        total += ct.sum(ct.gather(weights, edges, mask=edges < end, check_bounds=False) * gathered, 0)
    store(y, (node, across), total[None, :])
