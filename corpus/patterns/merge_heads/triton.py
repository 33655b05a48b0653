# Writes the result from end to end. A head is whole cache lines, so gathering them costs little.
#@ COUNT = numel(x)
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, D & -D)
#@ constants(S, H, D, COUNT, TILE, WIDTH)
#@ launch(merge_heads, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import span


@triton.jit
def merge_heads(
    x, y, S: tl.constexpr, H: tl.constexpr, D: tl.constexpr, COUNT: tl.constexpr, TILE: tl.constexpr
):
    at, real = span(tl.program_id(0), TILE, COUNT)
    head, token = at // D % H, at // (D * H)
    tl.store(y + at, fetch(x + ((token // S * H + head) * S + token % S) * D + at % D, real, 4 * COUNT), real)
