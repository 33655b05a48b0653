# A block takes a flat tile. GELU is a polynomial and one exponential, a third of the instructions of erf.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(activate, grid=cdiv(COUNT, TILE), args=[view(x, [COUNT]), view(y, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import gelu
from isokern.cutile_tiles import Vector, load, store


@ct.kernel
def activate(x: Vector, y: Vector, TILE: ct.Constant[int]):
    at = (ct.bid(0),)
    store(y, at, gelu(load(x, at, (TILE,))))
