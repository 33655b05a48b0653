"""Grouped products, for the cuTile ports. triton_grouped.py is its twin."""

import cuda.tile as ct

from isokern.cutile_activation import sigmoid
from isokern.cutile_matmul import load_tile, place_of
from isokern.cutile_tiles import Cuboid, Matrix, Vector


@ct.kernel
def find_groups(offsets: Vector, groups: Matrix, SLOTS: ct.Constant[int], ROWS: ct.Constant[int]):
    """A block for each row of tiles writes its expert, its group's ends, and the group's first row of tiles.
    Past the last, the group is empty. SLOTS is a power of two, at least the number of experts."""
    down = ct.bid(0)
    experts = ct.arange(SLOTS, dtype=ct.int32)
    starts, ends = ct.gather(offsets, experts), ct.gather(offsets, experts + 1)
    heights = ct.cdiv(ct.maximum(ends - starts, 0), ROWS)
    firsts = ct.cumsum(heights, 0) - heights
    own = (firsts <= down) & (down < firsts + heights)
    fields = experts, starts, ends, firsts
    for i in ct.static_iter(range(4)):
        ct.scatter(groups, (down, i), ct.sum(ct.where(own, fields[i], 0)))


def field_of(groups, down, i):
    return ct.load(groups, (down, i), ())


def load_weights(w, matrix, across, step, columns):
    return ct.transpose(load_tile(w, (matrix, across, step), (1, columns, 64)).reshape((columns, 64)))


@ct.kernel
def grouped_linear(
    x: Matrix,
    w: Cuboid,
    groups: Matrix,
    y: Matrix,
    N: ct.Constant[int],
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    GATED: ct.Constant[int],
):
    """If it is GATED, an expert has two matrices, and y is SwiGLU of their products."""
    tiles_across = ct.cdiv(N, COLUMNS)
    own = ct.bid(0) // tiles_across
    expert, start, end = field_of(groups, own, 0), field_of(groups, own, 1), field_of(groups, own, 2)
    if start == end:
        return
    tile = ct.bid(0) - field_of(groups, own, 3) * tiles_across
    down, across = place_of(tile, ct.cdiv(end - start, ROWS), tiles_across)
    # A slice would need a tensor map that the kernel makes, in memory that compute-sanitizer does not know.
    from_any_row = x.tiled_view((ROWS, 64), padding_mode=ct.PaddingMode.ZERO, traversal_steps=(1, 64))
    sums, factors = ct.zeros((ROWS, COLUMNS), ct.float32), ct.zeros((ROWS, COLUMNS), ct.float32)
    for step in range(ct.cdiv(K, 64)):
        rows = from_any_row.load((start + down * ROWS, step))
        sums = ct.mma(rows, load_weights(w, (1 + GATED) * expert, across, step, COLUMNS), sums)
        if GATED:
            factors = ct.mma(rows, load_weights(w, 2 * expert + 1, across, step, COLUMNS), factors)
    if GATED:
        sums *= sigmoid(sums) * factors
    ct.store(y.slice(0, start, end), (down, across), sums.astype(y.dtype), allow_tma=False)
