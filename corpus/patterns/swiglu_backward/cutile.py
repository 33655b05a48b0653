# A block takes a flat tile. Both gradients share one sigmoid.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8, 4)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(swiglu_backward, grid=cdiv(COUNT, TILE),
#@        args=[view(dy, [COUNT]), view(gate, [COUNT]), view(up, [COUNT]),
#@              view(dgate, [COUNT]), view(dup, [COUNT])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import sigmoid
from isokern.cutile_tiles import Vector, load, store


@ct.kernel
def swiglu_backward(dy: Vector, gate: Vector, up: Vector, dgate: Vector, dup: Vector, TILE: ct.Constant[int]):
    at = (ct.bid(0),)
    d, g, u = load(dy, at, (TILE,)), load(gate, at, (TILE,)), load(up, at, (TILE,))
    s = sigmoid(g)
    store(dup, at, d * s * g)
    store(dgate, at, d * s * u * (1 + g * (1 - s)))
