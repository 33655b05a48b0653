# A block takes a flat tile. The slope is a polynomial and two exponentials, with no erf.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8 if M * N < 2**22 else 4, 4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(gelu_backward, grid=cdiv(COUNT, TILE),
#@        args=[view(dy, [COUNT]), view(x, [COUNT]), view(dx, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import gelu_slope
from isokern.cutile_tiles import Vector, load, store


@ct.kernel
def gelu_backward(dy: Vector, x: Vector, dx: Vector, TILE: ct.Constant[int]):
    at = (ct.bid(0),)
    store(dx, at, load(dy, at, (TILE,)) * gelu_slope(load(x, at, (TILE,))))
