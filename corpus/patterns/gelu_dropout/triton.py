# A block takes a flat tile. Ten rounds of Philox for each element bound it, not the memory.
#@ TILE = tune(1024, 512, 2048)
#@ WARPS = tune(4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(P, COUNT, TILE)
#@ launch(gelu_dropout, grid=cdiv(COUNT, TILE),
#@        args=[view(x, [COUNT]), seed, view(y, [COUNT]), view(keep, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import gelu
from isokern.triton_philox import rand
from isokern.triton_tiles import load_streamed, span


@triton.jit
def gelu_dropout(x, seed, y, keep, P: tl.constexpr, COUNT: tl.constexpr, TILE: tl.constexpr):
    at, inside = span(tl.program_id(0), TILE, COUNT)
    v = load_streamed(x + at, inside, 5 * COUNT)
    kept = rand(tl.load(seed), at) > P
    tl.store(y + at, gelu(v) * tl.where(kept, 1 / (1 - P), 0.0), inside)
    tl.store(keep + at, kept, inside)
