# A block takes a node, and gathers the features of a whole batch of its neighbours as one tile, so that their
# cache misses overlap. Summing each batch at once leaves the registers for more blocks.
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ WARPS = tune(1, 2)
#@ COLUMNS = min(128, next_pow2(F))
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
    total = tl.zeros([COLUMNS], tl.float32)
    for first in range(tl.load(offsets + node), end, EDGES):
        edges = first + tl.arange(0, EDGES)
        rows = tl.load(neighbors + edges, edges < end, 0).to(tl.int64)
        inside = (edges < end)[:, None] & real_columns[None, :]
        gathered = tl.load(features + rows[:, None] * F + columns[None, :], inside, 0.0)
        total += tl.sum(tl.load(weights + edges, edges < end, 0.0)[:, None] * gathered, 0)
    tl.store(y + node.to(tl.int64) * F + columns, total, real_columns)
