# A block takes a flat tile. The slope is a polynomial and two exponentials, with no erf.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8 if M * N < 2**22 else 4, 4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(gelu_backward, grid=cdiv(COUNT, TILE),
#@        args=[view(dy, [COUNT]), view(x, [COUNT]), view(dx, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import gelu_slope
from isokern.triton_tiles import load_streamed, with_flat_tile


@triton.jit
def work(at, inside, dy, x, dx, COUNT: tl.constexpr):
    BYTES: tl.constexpr = 6 * COUNT
    g, v = load_streamed(dy + at, inside, BYTES), load_streamed(x + at, inside, BYTES)
    tl.store(dx + at, g * gelu_slope(v), inside)


@triton.jit
def gelu_backward(dy, x, dx, COUNT: tl.constexpr, TILE: tl.constexpr):
    with_flat_tile(work, (dy, x, dx, COUNT), TILE, COUNT)
