# Writes the result from end to end. A head is whole cache lines, so gathering them costs little.
#@ COUNT = numel(x)
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, D & -D)
#@ constants(S, H, D, COUNT, TILE, WIDTH)
#@ launch(merge_heads, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import fetch_packs, span
from isokern.cutile_tiles import Vector, store


@ct.kernel
def merge_heads(
    x: Vector,
    y: Vector,
    S: ct.Constant[int],
    H: ct.Constant[int],
    D: ct.Constant[int],
    TILE: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    at = span(ct.bid(0), TILE, WIDTH)
    head, token = at // D % H, at // (D * H)
    store(y, (ct.bid(0),), fetch_packs(x, ((token // S * H + head) * S + token % S) * D + at % D, WIDTH))
