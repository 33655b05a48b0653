# A block takes a node, and gathers a batch of its neighbours as one tile. The indices and weights are loaded
# in the tile's own layout, so nothing goes through shared memory.
#@ mirrors(triton)
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ WARPS = tune(1, 2)
#@ COLUMNS = min(128, next_pow2(F))
#@ constants(F, EDGES, COLUMNS)
#@ launch(aggregate, grid=[R, cdiv(F, COLUMNS)], args=[offsets, neighbors, weights, features, y],
#@        options=dict(num_warps=WARPS))
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from isokern.gluon_tiles import by_rows, span


@gluon.jit
def aggregate(
    offsets, neighbors, weights, features, y, F: gl.constexpr, EDGES: gl.constexpr, COLUMNS: gl.constexpr
):
    LAYOUT: gl.constexpr = by_rows(features.dtype, F, COLUMNS, gl.num_warps())
    node = gl.program_id(0)
    columns, real_columns = span(gl.program_id(1), COLUMNS, F, gl.SliceLayout(0, LAYOUT))
    end = gl.load(offsets + node + 1)
    total = gl.zeros([COLUMNS], gl.float32, gl.SliceLayout(0, LAYOUT))
    for first in range(gl.load(offsets + node), end, EDGES):
        edges = first + gl.arange(0, EDGES, gl.SliceLayout(1, LAYOUT))
        rows = gl.load(neighbors + edges, edges < end, 0).to(gl.int64)
        inside = (edges < end)[:, None] & real_columns[None, :]
        gathered = gl.load(features + rows[:, None] * F + columns[None, :], inside, 0.0)
        total += gl.sum(gl.load(weights + edges, edges < end, 0.0)[:, None] * gathered, 0)
    gl.store(y + node.to(gl.int64) * F + columns, total, real_columns)
