# A block takes a flat tile. GELU is a polynomial and one exponential, a third of the instructions of erf.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(activate, grid=cdiv(COUNT, TILE), args=[view(x, [COUNT]), view(y, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import gelu
from isokern.triton_tiles import load_streamed, with_flat_tile


@triton.jit
def work(at, inside, x, y, COUNT: tl.constexpr):
    tl.store(y + at, gelu(load_streamed(x + at, inside, 4 * COUNT)), inside)


@triton.jit
def activate(x, y, COUNT: tl.constexpr, TILE: tl.constexpr):
    with_flat_tile(work, (x, y, COUNT), TILE, COUNT)
