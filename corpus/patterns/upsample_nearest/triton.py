# Walks the result, which is most of the traffic: half a tile is loaded, and doubled in registers.
#@ TILE = tune(4096 if numel(y) < 2**24 else 2048, 2048, 4096, 8192)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(4, W & -W)
#@ constants(W, COUNT, TILE, WIDTH)
#@ launch(upsample, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import span


@triton.jit
def upsample(x, y, W: tl.constexpr, COUNT: tl.constexpr, TILE: tl.constexpr):
    pairs, real_pairs = span(tl.program_id(0), TILE // 2, COUNT // 2)
    half = fetch(x + pairs // (2 * W) * W + pairs % W, real_pairs, 5 * COUNT // 2)
    at, real = span(tl.program_id(0), TILE, COUNT)
    tl.store(y + at, tl.interleave(half, half), real)
