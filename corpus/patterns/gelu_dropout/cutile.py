# A block takes a flat tile. Ten rounds of Philox for each element bound it, not the memory.
#@ TILE = tune(1024, 512, 2048)
#@ WARPS = tune(4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(P, COUNT, TILE)
#@ launch(gelu_dropout, grid=cdiv(COUNT, TILE),
#@        args=[view(x, [COUNT]), seed, view(y, [COUNT]), view(keep, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import gelu
from isokern.cutile_philox import rand
from isokern.cutile_tiles import Vector, load, load_scalar, store


@ct.kernel
def gelu_dropout(
    x: Vector, seed: Vector, y: Vector, keep: Vector, P: ct.Constant[float], TILE: ct.Constant[int]
):
    at = (ct.bid(0),)
    v = load(x, at, (TILE,))
    kept = rand(load_scalar(seed), ct.bid(0) * TILE + ct.arange(TILE, dtype=ct.int32)) > P
    store(y, at, gelu(v) * ct.where(kept, 1 / (1 - P), 0.0))
    store(keep, at, kept)
