# A block takes a flat tile. Both gradients share one sigmoid.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8, 4)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(swiglu_backward, grid=cdiv(COUNT, TILE),
#@        args=[view(dy, [COUNT]), view(gate, [COUNT]), view(up, [COUNT]),
#@              view(dgate, [COUNT]), view(dup, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import sigmoid
from isokern.triton_tiles import load_streamed, with_flat_tile


@triton.jit
def work(at, inside, dy, gate, up, dgate, dup, COUNT: tl.constexpr):
    BYTES: tl.constexpr = 10 * COUNT
    d = load_streamed(dy + at, inside, BYTES)
    g, u = load_streamed(gate + at, inside, BYTES), load_streamed(up + at, inside, BYTES)
    s = sigmoid(g)
    tl.store(dup + at, d * s * g, inside)
    tl.store(dgate + at, d * s * u * (1 + g * (1 - s)), inside)


@triton.jit
def swiglu_backward(dy, gate, up, dgate, dup, COUNT: tl.constexpr, TILE: tl.constexpr):
    with_flat_tile(work, (dy, gate, up, dgate, dup, COUNT), TILE, COUNT)
