# A block takes a node, and gathers the features of a whole batch of its neighbours as one tile, so that their
# cache misses overlap. It sums over the batch only once, at its end.
#@ EDGES = tune(32, 16, 8)
#@ WARPS = tune(1, 2, 4)
#@ COLUMNS = min(64, next_pow2(F))
#@ constants(F, EDGES, COLUMNS)
#@ launch(aggregate, grid=[R, cdiv(F, COLUMNS)], args=[offsets, neighbors, weights, features, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import span


@triton.jit
def aggregate(
    offsets, neighbors, weights, features, y, F: tl.constexpr, EDGES: tl.constexpr, COLUMNS: tl.constexpr
):
    node = tl.program_id(0)
    columns, real_columns = span(tl.program_id(1), COLUMNS, F)
    end = tl.load(offsets + node + 1)
    total = tl.zeros([EDGES, COLUMNS], tl.float32)
    for first in range(tl.load(offsets + node), end, EDGES):
        edges = first + tl.arange(0, EDGES)[:, None]
        rows = tl.load(neighbors + edges, edges < end, 0).to(tl.int64)
        gathered = tl.load(features + rows * F + columns[None, :], (edges < end) & real_columns[None, :], 0.0)
        total += tl.load(weights + edges, edges < end, 0.0) * gathered
    tl.store(y + node.to(tl.int64) * F + columns, tl.sum(total, 0), real_columns)
