"""The end of a split matrix-vector product, for the cuTile ports. triton_gemv.py is its twin."""

import cuda.tile as ct

from isokern.cutile_tiles import Matrix, load, store


def store_sums(sums, totals):
    """On a grid of [tiles of rows, parts]."""
    store(sums, (ct.bid(1), ct.bid(0)), totals[None, :])


@ct.kernel
def add_parts(partial: Matrix, y: Matrix, DEPTH: ct.Constant[int], TILE: ct.Constant[int]):
    store_sums(y, ct.sum(load(partial, (0, ct.bid(0)), (DEPTH, TILE)), 0))
