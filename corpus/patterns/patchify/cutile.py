# Walks the result, so that the stores are wide. A tile holds neighbouring patches, whose short rows share
# their cache lines.
#@ TILE = tune(4096 if P % 8 == 0 else 8192, 2048, 4096, 8192)
#@ WARPS = tune(4 if P % 8 == 0 else 8, 4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, P & -P)
#@ constants(C, P, DOWN, ACROSS, COUNT, TILE, WIDTH)
#@ launch(patchify, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import fetch_packs, span
from isokern.cutile_tiles import Vector, store


@ct.kernel
def patchify(
    x: Vector,
    y: Vector,
    C: ct.Constant[int],
    P: ct.Constant[int],
    DOWN: ct.Constant[int],
    ACROSS: ct.Constant[int],
    TILE: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    at = span(ct.bid(0), TILE, WIDTH)
    patch = at // (C * P * P)
    plane = patch // (DOWN * ACROSS) * C + at // (P * P) % C
    row = (plane * DOWN + patch // ACROSS % DOWN) * P + at // P % P
    store(y, (ct.bid(0),), fetch_packs(x, (row * ACROSS + patch % ACROSS) * P + at % P, WIDTH))
