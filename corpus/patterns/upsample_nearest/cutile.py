# Walks the result, which is most of the traffic: half a tile is loaded, and doubled in registers.
#@ TILE = tune(4096 if numel(y) < 2**24 else 2048, 2048, 4096, 8192)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(4, W & -W)
#@ constants(W, COUNT, TILE, WIDTH)
#@ launch(upsample, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import fetch_packs, span
from isokern.cutile_tiles import Vector, store


@ct.kernel
def upsample(x: Vector, y: Vector, W: ct.Constant[int], TILE: ct.Constant[int], WIDTH: ct.Constant[int]):
    pairs = span(ct.bid(0), TILE // 2, WIDTH)
    half = fetch_packs(x, pairs // (2 * W) * W + pairs % W, WIDTH)
    store(y, (ct.bid(0),), ct.broadcast_to(half[:, None], (TILE // 2, 2)).reshape((TILE,)))
